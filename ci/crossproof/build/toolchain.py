"""A target's compilers and flags with every placeholder filled in, and the steps that use them."""

import copy
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.base import templates
from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.base.roots import Roots
from crossproof.build.declared_inputs import files_read
from crossproof.build.link_line import is_shared_library, unstripped
from crossproof.execute.step import Step
from crossproof.execute.user_environment import expand_with_environment
from crossproof.plan import flags, paths
from crossproof.plan.cases import PlannedTarget
from crossproof.store.installation import Installation, path_variables
from crossproof.store.trim import matching
from crossproof.workspace.cache.memo import for_log

CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
ASSEMBLY_SUFFIXES = (".s", ".S")
COMPILED_SUFFIXES = (".c", *ASSEMBLY_SUFFIXES, *CXX_SUFFIXES)
LINKED_SUFFIXES = (".a", ".o")
# Or the final link could drop the library code of one name only if it needed none of it.
_KEEP_SECTIONS_APART = tuple(
    f"-Wl,--unique=.{kind}*"
    for kind in ("text", "literal", "rodata", "srodata", "data", "bss", "ARM.exidx")
)


@dataclass(frozen=True)
class Unit:
    """One source file, with its flags beyond the target's."""

    source: Path
    flags: tuple[str, ...]
    is_ours: bool = False
    """Whether it is start-up code, the harness or an engine that we ship."""
    is_support: bool = False
    """Whether it is start-up code or the harness, which its object's name tells image.ld."""


class Toolchain:
    def __init__(
        self,
        target: PlannedTarget,
        tools: Sequence[Installation],
        roots: Roots,
        cwd: Path,
        sdks: Sequence[Installation] = (),
    ) -> None:
        """`sdks` is whatever else is in the store that a command may name."""
        self.target = target
        self._definition = target.toolchain
        self.cwd = cwd
        self._roots = roots
        self._tools = {tool.root: tool.digest for tool in tools}
        self._env = {name: value for tool in tools for name, value in tool.env.items()}
        self._variables: templates.Variables = {
            "target": target.name,
            **memory_variables(target),
            **path_variables(tools),
        }
        self._sdks = {sdk.root: sdk.digest for sdk in sdks}
        self._expanded: dict[tuple[str, ...], list[str]] = {}

    @property
    def env(self) -> dict[str, str]:
        return dict(self._env)

    @property
    def digests(self) -> dict[Path, str]:
        return dict(self._tools)

    def extended(
        self, tools: Sequence[Installation] = (), variables: templates.Variables | None = None
    ) -> "Toolchain":
        """A copy that also knows a runner's own tools, or more placeholders."""
        other = copy.copy(self)
        other._expanded = {}
        other._tools = self._tools | {tool.root: tool.digest for tool in tools}
        other._env = self._env | {name: text for tool in tools for name, text in tool.env.items()}
        other._variables = {**self._variables, **path_variables(tools), **(variables or {})}
        return other

    def for_any_board(self) -> "Toolchain":
        """A copy with no flags that describe the emulator, named after those that are left.

        Targets with one core and compiler then share what it compiles.
        """
        other, own = copy.copy(self), self._definition
        kept = tuple(flag for flag in own.flags if not flag.startswith("-DCROSSPROOF_"))
        other._definition = own.model_copy(update={"flags": kept})
        commands = "\0".join([*other.compiler(cxx=False), *other.compiler(cxx=True)])
        name = f"core-{short_hash(self._roots.portable(commands))}"
        other.target = replace(self.target, name=name)
        return other

    @property
    def compiling_name(self) -> str:
        """The same for all toolchains that compile alike, wherever they and the project are."""
        env = (f"{name}={value}" for name, value in sorted(self._env.items()))
        words = [*self.compiler(cxx=False), *self.compiler(cxx=True), *env, *self._tools.values()]
        described = self._roots.portable("\0".join([*words, self._definition.docker_image or ""]))
        return f"compiled-{short_hash(described)}"

    def expand(self, written: Iterable[str]) -> list[str]:
        words = tuple(written)
        if words not in self._expanded:
            self._expanded[words] = expand_with_environment(words, self._variables)
        return list(self._expanded[words])

    def compiler(self, *, cxx: bool) -> list[str]:
        """The program, then the flags of every compile."""
        own = self._definition
        if cxx:
            return self.expand([own.cxx, "-std=gnu++17", *own.flags, *own.cxxflags])
        return self.expand([own.cc, "-std=gnu11", *own.flags, *own.cflags])

    def link_flags(self, *, allow_shared: bool) -> list[str]:
        own = self._definition
        script = ["-T", own.linker_script] if own.linker_script else []
        words = unstripped(self.expand([*own.flags, *own.ldflags, *script]))
        return [flag for flag in words if not (allow_shared and flag == "-static")]

    def files(self, written: Iterable[str], without: Iterable[str] = ()) -> list[Path]:
        """The files that a definition's paths and globs name, less those that end as `without`."""
        unwanted = [f"/**/{each.lstrip('/').removeprefix('./')}" for each in without]
        found = [path for each in self.expand(written) for path in _matches(each)]
        if not unwanted:
            return found
        left_out = matching(unwanted, map(os.path.normpath, found))
        return [path for path in found if os.path.normpath(path) not in left_out]

    def compile_step(self, unit: Unit, output: Path) -> Step:
        command = [*self.compiler(cxx=unit.source.suffix in CXX_SUFFIXES), *unit.flags]
        if unit.is_ours and flags.split_forced(command)[0]:
            command.append("-Wno-error")  # The project's header need not meet our standard.
            if unit.source.suffix in ASSEMBLY_SUFFIXES:
                command = list(flags.for_assembly(command))
        depfile = output.with_suffix(".d")
        rest = [*self._roots.prefix_map_flags, "-MD", "-MT", "object", "-MF", str(depfile)]
        doing = f"compiling {unit.source}"
        step = self._step(doing, command, [*rest, "-c", str(unit.source)], output)
        inputs = None if step.inputs is None else [unit.source, *step.inputs]
        if any(flag.startswith("-flto") for flag in command) and "-fno-lto" not in command:
            # Such an object names its sources from this very folder, so no other may reuse it.
            step = replace(step, env={**step.env, "BUILT_IN": short_hash(str(self.cwd))})
        return replace(step, inputs=inputs, depfile=depfile)

    def link_step(self, objects: Sequence[Path], libraries: Sequence[str], output: Path) -> Step:
        own = self._definition
        command = [
            *self.expand([own.linker or own.cc]),
            *self.link_flags(allow_shared=any(map(is_shared_library, libraries))),
            *map(str, objects),
            *libraries,
            *self.expand(own.libraries),
        ]
        maps = list(self._roots.prefix_map_flags)  # -flto compiles.
        step = self._step(f"linking {output.name}", command, maps, output)
        # In UTF-8, ld spends a third of a small link on widening names to match its script with.
        return replace(step, env={"LC_ALL": "C", **step.env})

    def prelink_step(self, objects: Sequence[Path], output: Path) -> Step:
        """Joins `objects`, and the library code that they call, into one object."""
        own = self._definition
        searched = [flag for flag in self.expand(own.ldflags) if flag.startswith("-L")]
        command = [
            *self.expand([own.linker or own.cc, *own.flags]),
            *("-nostdlib", "-r", "-Wl,--no-relax", *_KEEP_SECTIONS_APART, *searched),
            *map(str, objects),
            *self.expand(own.libraries),
        ]
        return self._step("prelinking the runtime", command, [], output)

    def bare_link_step(self, files: Sequence[str], output: Path) -> Step:
        """Relocates objects and archives, whole and with nothing else, only for them to be read."""
        own = self._definition
        command = [
            *self.expand([own.linker or own.cc, *own.flags]),
            *("-nostdlib", "-static", "-Wl,--entry=0,--noinhibit-exec,--whole-archive"),
            "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition",
            "-Wl,--defsym=__dso_handle=0",  # It is hidden, and so may not be left undefined.
            *files,
        ]
        return self._step("reading a library's types", command, [], output)

    def archive_step(self, objects: Sequence[Path], output: Path) -> Step:
        program = self.expand([self._definition.ar])
        step = self._step(f"archiving {output.name}", [*program, *map(str, objects)], [], output)
        return replace(step, argv=[*program, "rcsD", str(output), *map(str, objects)])

    def plugin_step(self, source: Path, output: Path) -> Step:
        """Links a shared library that takes its C library from the program that loads it."""
        command = [*self.expand([self._definition.cc]), "-shared", "-nostdlib", str(source)]
        return self._step(f"linking {output.name}", command, [], output)

    def locate_step(self, library: str) -> Step:
        """Prints the path of one of the toolchain's own libraries, or else just its name."""
        command = [*self.compiler(cxx=False), f"-print-file-name={library}"]
        image = self._definition.docker_image or ""
        return Step(
            command, self.cwd, self._env, tools=self._tools, roots=self._roots, docker_image=image
        )

    def _step(self, doing: str, command: list[str], rest: list[str], output: Path) -> Step:
        """`command` is the program and the arguments that definitions and configs gave."""
        from_store = command[0].startswith(tuple(f"{root}/" for root in self._tools))
        text = "\0".join([*command, *rest])
        tools = self._tools | {root: sdk for root, sdk in self._sdks.items() if f"{root}/" in text}
        return Step(
            [*command, *rest, "-o", str(output)],
            cwd=self.cwd,
            # Beside the output, so that a killed compiler leaves nothing in the system's folder.
            env=self._env | {"TMPDIR": str(output.parent)},
            inputs=files_read(command[1:], tools) if from_store else None,
            outputs=[output],
            tools=tools,
            docker_image=self._definition.docker_image or "",
            roots=self._roots,
            label=for_log(f"{doing} for {self.target.folder}", self._roots),
        )


def memory_variables(target: PlannedTarget) -> dict[str, str]:
    return {f"memory.{name}": str(size) for name, size in target.toolchain.memory.items()}


def _matches(written: str) -> list[Path]:
    if found := paths.matches(written, Path()):
        return found
    raise UsageError(f"No file matches {written}.", "Correct the definition that lists it.")
