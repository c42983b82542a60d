"""Which files go into a runner, and with which flags."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.locations import data_root
from crossproof.build.link_line import arrange, is_shared_library
from crossproof.build.prepare import PreparedProgram
from crossproof.build.toolchain import (
    ASSEMBLY_SUFFIXES,
    COMPILED_SUFFIXES,
    CXX_SUFFIXES,
    LINKED_SUFFIXES,
    Toolchain,
    Unit,
)
from crossproof.config.runner import Runner
from crossproof.plan.cases import Program
from crossproof.plan.flags import for_assembly, forced_with_folders, joined, options, split_forced

_STRICT = ("-Wall", "-Wextra", "-Werror")
# Enough for a backtrace through our own code. Its variables would be a third of every image.
_LINES_ONLY = "-g1"
# Even if the target has -flto: probes and sizes must tell this code from the engine's.
_NOT_MERGED = "-fno-lto"
_WEAK_MAIN = "-Dmain=__attribute__((weak)) main"
WRAP_MAIN = "-Wl,--wrap=main,--wrap=exit,--wrap=_exit,--wrap=_Exit"
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".inc")


@dataclass(frozen=True)
class Engine:
    """What a model adds to the harness. Models with equal engines share an image."""

    units: tuple[Unit, ...]
    libraries: tuple[str, ...]
    executable: Path | None = None
    """In place of both, where the runner's own build has linked it with the harness."""
    log: str = field(default="", compare=False)
    standalone: bool = False
    """Whether it is a whole program, with its own `main`."""
    names_missing_kernels: bool = False
    """Whether it says so itself when a kernel's registration was left out of the link."""
    exposes: tuple[str, ...] | None = None
    """As in a Program. If it is set, the call server takes the harness's place."""

    def overridden_by(self, flags: tuple[str, ...]) -> "Engine":
        """With these flags after all others, in every compile and in the link."""
        units = tuple(replace(unit, flags=(*unit.flags, *flags)) for unit in self.units)
        return replace(self, units=units, libraries=self.libraries and (*self.libraries, *flags))


@dataclass(frozen=True)
class BuildOutput:
    """What a runner's own build made."""

    link: tuple[str, ...] = ()
    """Linker arguments, with absolute paths."""
    flags: tuple[str, ...] = ()
    """What other sources need in order to use its headers."""
    executable: Path | None = None
    log: str = ""


@dataclass(frozen=True)
class SupportSources:
    """What every image for a target shares."""

    platform: tuple[Unit, ...]
    harness: tuple[Unit, ...]
    sizing_main: Unit
    empty_engine: Unit
    wrapper: tuple[Unit, ...]
    """In place of the harness, round a standalone program. Its link needs WRAP_MAIN."""
    call_server: tuple[Unit, ...]
    """In place of the harness, for a library."""

    @property
    def without_cxx_runtime(self) -> tuple[Unit, ...]:
        """`platform`, as plain C needs it."""
        return tuple(
            unit
            for unit in self.platform
            if not (unit.source.suffix in CXX_SUFFIXES and _is_ours(unit.source))
        )

    def support(self, standalone: bool) -> tuple[Unit, ...]:
        """For executables that others link. One that has a `main` of its own keeps it."""
        if standalone:
            return (*self.platform, *self.wrapper)
        harness = (
            replace(unit, flags=(*unit.flags, _WEAK_MAIN)) if unit.source.stem == "main" else unit
            for unit in self.harness
        )
        return (*self.platform, *harness)


def support_sources_for(toolchain: Toolchain) -> SupportSources:
    definition, harness = toolchain.target.toolchain, _harness_folder()
    includes = (_NOT_MERGED, *_include_flags(toolchain.files(definition.include_dirs)))
    includes += tuple(toolchain.expand(definition.source_flags))
    c99 = ("-std=c99", _LINES_ONLY, _NOT_MERGED, *_include_flags([]))
    shared = [source for source in sorted(harness.glob("*.c")) if source.stem != "main"]
    return SupportSources(
        platform=_as_support(
            replace(unit, flags=(*unit.flags, _LINES_ONLY)) if _is_ours(unit.source) else unit
            for unit in _units(toolchain.files(definition.sources), includes)
        ),
        harness=_as_support(_units(sorted(harness.glob("*.c")), c99)),
        sizing_main=replace(_unit(harness / "sizing" / "main.c", c99), is_support=True),
        empty_engine=_unit(harness / "sizing" / "empty_engine.c", c99),
        wrapper=_as_support(_units([*shared, harness / "standalone" / "main.c"], c99)),
        call_server=_as_support(_units([*shared, harness / "calls" / "main.c"], c99)),
    )


def thunks_unit(source: Path, library: Engine) -> Unit:
    """With the flags that decide the ABI. With no debug information, it stays out of backtraces."""
    abi = (flag for flag in library.libraries if flag.startswith("-m") or "struct-return" in flag)
    return Unit(source, (*abi, "-w", "-g0", _NOT_MERGED, f"-I{_harness_folder() / 'calls'}"))


def _as_support(units: Iterable[Unit]) -> tuple[Unit, ...]:
    return tuple(replace(unit, is_support=True) for unit in units)


def runner_flags(toolchain: Toolchain, runner: Runner) -> list[str]:
    """For the runner's own code, whoever compiles it."""
    own = toolchain.expand([*_define_flags(runner.defines), *runner.flags])
    return [*_include_flags(toolchain.files(runner.include_dirs)), *own]


def for_language(flags: Iterable[str], *, cxx: bool) -> tuple[str, ...]:
    """A runner may mix the two languages, and a compiler objects to the other's standard."""
    return tuple(flag for flag in flags if not flag.startswith("-std=") or ("++" in flag) == cxx)


def engine_for(
    toolchain: Toolchain,
    program: Program,
    prepared: PreparedProgram,
    built: BuildOutput,
    cxxflags: tuple[str, ...] = (),
) -> Engine:
    """`cxxflags` go before all others, so that a runner or a model can undo them."""
    model, runner, answer = program.model, program.runner_on(toolchain.target), prepared.answer
    if runner.compiles_model:
        plain = model.settings.model_copy(update={"defines": {}, "flags": ()})
        model = replace(model, sources=(), include_dirs=(), settings=plain)
    generated = [prepared.folder / name for name in answer.sources]
    folders = [
        *model.include_dirs,
        *(prepared.folder / name for name in answer.include_dirs),
        *toolchain.files(runner.include_dirs),
    ]
    runner_defines = toolchain.expand(_define_flags(runner.defines))
    defines = (*runner_defines, *_define_flags(model.settings.defines))
    shared = (*_include_flags(folders), *built.flags, *defines)
    last = joined(options(model.settings.flags))
    runners_own = toolchain.expand(runner.flags)
    forced = forced_with_folders(runners_own)
    # `prepare` may bring the model's source in this way, and every forced header goes before that.
    model_source, asked = split_forced(answer.flags)
    runner_sources = toolchain.files(runner.sources, runner.without)
    own_file = [model.path] if _is_compiled_in(program, runner_sources, built) else []
    prebuilt = [path for path in (*model.sources, *runner_sources) if is_prebuilt(path)]
    linked = [*map(str, prebuilt), *built.link, *toolchain.expand(runner.libraries)]
    extra = model.sources if program.exposes == () else _apart_from(model.sources, model.path)
    for_generated = (*shared, f"-I{prepared.folder}", *forced, *asked, *last, *model_source)

    def for_extra(source: Path) -> tuple[str, ...]:
        headers = for_assembly(forced) if source.suffix in ASSEMBLY_SUFFIXES else forced
        return (*shared, *headers, *last)

    units = (
        *_units(generated, for_generated),
        *(unit for source in extra for unit in _units([source], for_extra(source))),
        *_units([*own_file, *runner_sources], (*shared, *runners_own, *last)),
    )
    engine = Engine(
        units=tuple(
            replace(unit, flags=(*cxxflags, *unit.flags))
            if unit.source.suffix in CXX_SUFFIXES
            else unit
            for unit in units
        ),
        libraries=(*arrange(linked, toolchain.expand(runner.keep)), *last),
        standalone=bool(runner.standalone),
        names_missing_kernels=bool(runner.engine),
        exposes=program.exposes,
    )
    settings = model.settings
    if runner.own_build and not engine.units and (settings.defines or model.include_dirs or last):
        raise UsageError(
            f"{model.shown_path}: `defines`, `include_dirs` and `flags` do not reach the build of "
            f"runner {program.runner_name}, and the model has no `sources` for them to apply to.",
            "Set them on a runner that `extends` it.",
        )
    if built.executable is None:
        return replace(engine, log=built.log)
    if engine.units or engine.libraries:
        raise UsageError(
            f"The build of runner {program.runner_name} links an executable of its own, so "
            "`sources`, `libraries`, `keep` and generated C cannot be added.",
            "Have it build a library, or move these into the build.",
        )
    return replace(engine, executable=built.executable, log=built.log)


def _is_compiled_in(program: Program, runner_sources: Iterable[Path], built: BuildOutput) -> bool:
    """A standalone runner's model may be one of its source files, such as a file of tests."""
    settings, path = program.standalone, program.model.path
    if settings is None or settings.reads_model or built.executable:
        return False
    return path.suffix in COMPILED_SUFFIXES and not any(map(path.samefile, runner_sources))


def _harness_folder() -> Path:
    return data_root() / "runners" / "harness"


def _apart_from(sources: Iterable[Path], model: Path) -> list[Path]:
    """`sources: [*.c]` also matches the model's own file, which its runner builds."""
    return [source for source in sources if not source.samefile(model)]


def is_prebuilt(path: Path) -> bool:
    return path.suffix in LINKED_SUFFIXES or is_shared_library(str(path))


def _units(sources: Iterable[Path], flags: tuple[str, ...]) -> tuple[Unit, ...]:
    return tuple(
        _unit(source, flags)
        for source in sources
        if not is_prebuilt(source) and source.suffix not in _HEADER_SUFFIXES
    )


def _unit(source: Path, flags: tuple[str, ...]) -> Unit:
    if source.suffix not in COMPILED_SUFFIXES:
        raise UsageError(
            f"{source} is not a source file.",
            f"`sources` takes {', '.join(COMPILED_SUFFIXES + LINKED_SUFFIXES)} files.",
        )
    flags = for_language(flags, cxx=source.suffix in CXX_SUFFIXES)
    if _is_ours(source):
        return Unit(source, (*_STRICT, *flags), is_ours=True)
    return Unit(source, flags)


def _is_ours(source: Path) -> bool:
    return str(source).startswith((f"{data_root()}/runners/", f"{data_root()}/targets/"))


def _include_flags(folders: Iterable[Path]) -> tuple[str, ...]:
    return tuple(f"-I{folder}" for folder in (*folders, _harness_folder() / "include"))


def _define_flags(defines: Mapping[str, str | None]) -> list[str]:
    return [
        f"-D{name}" if value is None else f"-D{name}={value}" for name, value in defines.items()
    ]
