"""Makes an emulator's command from a local recipe and a target's typed parameters."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossproof.base import templates
from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.schema import NAME
from crossproof.config.catalog import Catalog
from crossproof.config.launcher import Launcher
from crossproof.config.recipe import Recipe
from crossproof.config.target import EmulatorChoice
from crossproof.execute.sandbox import Sandbox
from crossproof.formats.results import Failure
from crossproof.run.confinement import is_qemu, named_outside, runs_natively, with_defaults
from crossproof.run.invocation import Invocation
from crossproof.store.installation import Installation
from crossproof.store.xtensa.tools import files_read
from crossproof.workspace.fetch import Fetched

_PARAMETER_FORMS = {
    "name": NAME,
    "names": re.compile(rf"({NAME.pattern}( {NAME.pattern}){{0,511}})?"),
    "integer": re.compile(r"[0-9]{1,20}|0x[0-9a-fA-F]{1,16}"),
}
# How a program of this machine learns of its cores, and of time zones.
_MACHINE_FILES = ("/proc", "/sys", "/usr/share/zoneinfo")
_QEMU_GDB = ("-S", "-gdb", "${gdb_device}")


@dataclass(frozen=True)
class Emulator:
    """A launcher, as `find_launcher` gives it, and the installed recipe that it comes from."""

    launcher: Launcher
    variables: Mapping[str, str]
    installation: Installation
    recipe: Recipe
    from_project: bool = False
    plugins: Mapping[str, Path] = field(default_factory=dict)
    """Those that QEMU loads in every run, by their names in a case's folder."""

    @property
    def takes_plugins(self) -> bool:
        return is_qemu(self.launcher, self.recipe) and not self.launcher.native

    def with_plugin_files(self, invocation: Invocation) -> Invocation:
        return replace(invocation, libraries={**invocation.libraries, **self.plugins})

    @property
    def is_all_in_the_store(self) -> bool:
        """Whether its digest covers every file that it names."""
        ours = ("${image}", *(f"${{{name}}}" for name in self.installation.paths))
        return self.launcher.command[0] in ours and not self._named_outside

    @property
    def may_be_cached(self) -> bool:
        """Given a machine that confines it."""
        launcher = self.launcher
        return bool(launcher.repeatable and launcher.confined) and self.is_all_in_the_store

    @property
    def _named_outside(self) -> list[str]:
        return list(named_outside(self.launcher, self.recipe)) if self.from_project else []

    def sandbox(self, code: Iterable[Path]) -> Sandbox | None:
        """`code` is the image and its libraries, which the case's folder only links to."""
        if not self.launcher.confined:
            return None
        named = [each.replace("$$", "$") for each in self._named_outside if each.startswith("/")]
        named += _MACHINE_FILES if self.launcher.native else ()
        named += files_read(self.env) if self.recipe.xtensa else ()
        # An emulator or a driver looks at many files of its own, and gives its guest only `open`.
        is_plain_program = is_qemu(self.launcher, self.recipe) or not self.recipe.sources
        thorough = self.launcher.native and is_plain_program
        return Sandbox([self.installation.root, *code, *map(Path, named)], thorough)

    @property
    def confinement_hint(self) -> str:
        """For when it does not start."""
        if not (self.from_project and self.launcher.confined):
            return ""
        return (
            "\nIts launcher is confined to the case's folder. List what else it reads under "
            "`reads`. If it writes elsewhere, give it `confined: false`."
        )

    def starts_guest_after(self, image: str, result: str) -> tuple[str, ...]:
        """Until it has asked for one of these files, what it asks for is its own business."""
        if runs_natively(self.launcher):
            return ()
        return (image, result) if is_qemu(self.launcher, self.recipe) else (result,)

    @property
    def env(self) -> dict[str, str]:
        own = {k: templates.expand(v, self.variables) for k, v in self.launcher.env.items()}
        scratch = {"TMPDIR": "."} if self.launcher.confined else {}
        return {**scratch, **self.installation.env, **own}

    def command(self, image: str, entry: int, arguments: Sequence[str]) -> list[str]:
        semihosting = (f"arg={each.replace(',', ',,')}" for each in ("runner", *arguments))
        per_run: templates.Variables = {
            "image": image,
            "entry": hex(entry),
            "arguments": arguments,
            "semihosting_arguments": ",".join(semihosting),
        }
        program, *rest = templates.expand_all(self.launcher.command, {**self.variables, **per_run})
        plugins = (word for name in self.plugins for word in ("-plugin", f"./{name}"))
        return [program, *plugins, *rest]

    @property
    def gdb_arguments(self) -> Sequence[str]:
        """Empty if the emulator has no gdb server."""
        semihosts = any("${semihosting_arguments}" in word for word in self.launcher.command)
        return self.launcher.gdb or (_QEMU_GDB if semihosts else ())

    def gdb_command(
        self, image: str, entry: int, arguments: Sequence[str], at: int | str
    ) -> list[str]:
        """As `command`, but it waits for gdb at a port, or at the path of a Unix socket."""
        program, *rest = self.command(image, entry, arguments)
        device = f"tcp:127.0.0.1:{at}" if isinstance(at, int) else f"unix:{at},server=on,wait=off"
        variables = {**self.variables, "gdb_port": str(at), "gdb_device": device}
        return [program, *templates.expand_all(self.gdb_arguments, variables), *rest]


def find_launcher(catalog: Catalog, choice: EmulatorChoice) -> Launcher:
    if choice.recipe not in catalog.recipes.names:
        raise UsageError(
            f"The emulator recipe {choice.recipe!r} is not defined here.",
            "Pass --config with the project that defines it.",
        )
    recipe = catalog.recipes[choice.recipe]
    launchers = recipe.launchers
    if choice.launcher not in launchers:
        raise UsageError(
            f"Recipe {choice.recipe} has no launcher {choice.launcher!r}.",
            f"{choices_remedy(choice.launcher, launchers)} For a project's own, pass --config.",
        )
    is_declared = catalog.recipes.is_declared(choice.recipe)
    return with_defaults(launchers[choice.launcher], recipe, is_declared=is_declared)


def reads_licence(catalog: Catalog, choice: EmulatorChoice) -> bool:
    """Cadence's simulator must, even in a container, and so its guest can."""
    return catalog.recipes[choice.recipe].xtensa is not None


def needs_consent(catalog: Catalog, choice: EmulatorChoice) -> bool:
    """Whether, on any machine, an image could do more than use its own case's files."""
    launcher = find_launcher(catalog, choice)
    return launcher.native or not launcher.confined or reads_licence(catalog, choice)


def checked_launcher(catalog: Catalog, choice: EmulatorChoice) -> Launcher:
    """The launcher that `choice` names, once its parameters are known to be harmless."""
    launcher = find_launcher(catalog, choice)
    if set(choice.parameters) != set(launcher.parameters):
        raise UsageError(
            f"Launcher {choice.launcher} was given the parameters {sorted(choice.parameters)}.",
            f"It takes {sorted(launcher.parameters)}.",
        )
    for name, form in launcher.parameters.items():
        if not _PARAMETER_FORMS[form].fullmatch(choice.parameters[name]):
            raise UsageError(
                f"The emulator parameter {name} is {choice.parameters[name]!r}.",
                f"It must be a plain {form}.",
            )
    return launcher


def find_emulator(catalog: Catalog, fetched: Fetched, choice: EmulatorChoice) -> Emulator | Failure:
    launcher = checked_launcher(catalog, choice)
    installation = fetched[choice.recipe]
    if isinstance(installation, Failure):
        return installation
    variables = {**choice.parameters, **installation.paths}
    recipe, is_declared = catalog.recipes[choice.recipe], catalog.recipes.is_declared(choice.recipe)
    return Emulator(launcher, variables, installation, recipe, is_declared)
