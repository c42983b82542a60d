"""What a runner's own build is told of the target: as variables, and as a CMake toolchain file."""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof.base import templates
from crossproof.base.roots import Roots
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.build.own.compiler_cache import LAUNCHER, launched, write_launched
from crossproof.build.units import WRAP_MAIN, for_language, runner_flags
from crossproof.plan.flags import anchored

TOOLCHAIN_FILE = "toolchain.cmake"
_CXX_LIBRARY = "libstdc++.a"


@dataclass(frozen=True)
class Handover:
    """A target's tools and flags. `$CC $LDFLAGS OBJECTS $LDLIBS` links an image that it can run."""

    cc: str
    cxx: str
    ar: str
    cflags: tuple[str, ...]
    cxxflags: tuple[str, ...]
    ldflags: tuple[str, ...]
    """With the linker script, and the objects of the start-up code and the harness."""
    ldlibs: tuple[str, ...]
    linker_script: str
    system: str
    processor: str
    folder: Path
    """Holds those objects and the toolchain file."""
    tool_environment: Mapping[str, str]
    """What the compilers themselves need."""
    is_launched: bool = True
    """Whether the compilers go by way of `launch.sh`."""

    def write(self, support: Sequence[Path]) -> None:
        """Fills `folder`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for each in support:
            shutil.copyfile(each, self.folder / each.name)
        (self.folder / TOOLCHAIN_FILE).write_text(self.toolchain_file, encoding="utf-8")
        self.forget_cxx_library()
        if self.is_launched:
            write_launched({self.cc, self.cxx}, self.folder)

    def forget_cxx_library(self) -> None:
        """It is empty until a link needs it."""
        (self.folder / _CXX_LIBRARY).write_bytes(b"!<arch>\n")

    def take_cxx_library(self, archive: Path) -> None:
        shutil.copyfile(archive, self.folder / _CXX_LIBRARY)

    @property
    def compilers(self) -> dict[str, str]:
        real = {"cc": self.cc, "cxx": self.cxx}
        if not self.is_launched:
            return real
        return {name: str(launched(path, self.folder)) for name, path in real.items()}

    @property
    def placeholders(self) -> templates.Variables:
        names = ("ar", "cflags", "cxxflags", "ldflags", "ldlibs", "linker_script")
        own = {name: getattr(self, name) for name in names} | self.compilers
        return own | {"cmake_toolchain_file": str(self.folder / TOOLCHAIN_FILE)}

    @property
    def environment(self) -> dict[str, str]:
        """Quoted for a shell where need be, which is what make and CMake expect."""
        words = {
            "CC": [self.compilers["cc"]],
            "CXX": [self.compilers["cxx"]],
            "AR": [self.ar] if self.ar else [],
            "CFLAGS": self.cflags,
            "CXXFLAGS": self.cxxflags,
            "LDFLAGS": self.ldflags,
            "LDLIBS": self.ldlibs,
            "LIBS": self.ldlibs,
        }
        quoted = {name: shlex.join(each) for name, each in words.items() if each}
        return quoted | {"CMAKE_TOOLCHAIN_FILE": str(self.folder / TOOLCHAIN_FILE)}

    @property
    def toolchain_file(self) -> str:
        settings = {
            "CMAKE_SYSTEM_NAME": self.system,
            "CMAKE_SYSTEM_PROCESSOR": self.processor,
            "CMAKE_C_COMPILER": self.cc,
            "CMAKE_CXX_COMPILER": self.cxx,
            "CMAKE_ASM_COMPILER": self.cc,
            "CMAKE_C_FLAGS_INIT": _for_build_file(self.cflags),
            "CMAKE_CXX_FLAGS_INIT": _for_build_file(self.cxxflags),
            "CMAKE_ASM_FLAGS_INIT": _for_build_file(self.cflags),
            "CMAKE_EXE_LINKER_FLAGS_INIT": shlex.join(self.ldflags),
            "CMAKE_C_STANDARD_LIBRARIES_INIT": _for_build_file(self.ldlibs),
            "CMAKE_CXX_STANDARD_LIBRARIES_INIT": _for_build_file(self.ldlibs),
            # This machine's own headers and libraries are not the target's.
            "CMAKE_IGNORE_PREFIX_PATH": "/;/usr;/usr/local",
            # Where CMake cannot guess the target's ranlib, it would take this machine's.
            "CMAKE_C_ARCHIVE_FINISH": "<CMAKE_AR> s <TARGET>",
            "CMAKE_CXX_ARCHIVE_FINISH": "<CMAKE_AR> s <TARGET>",
        }
        if self.is_launched:
            steps = ("C_COMPILER", "CXX_COMPILER", "C_LINKER", "CXX_LINKER")
            settings |= {f"CMAKE_{s}_LAUNCHER": str(self.folder / LAUNCHER.name) for s in steps}
        lines = [f"set({name} {_cmake_text(value)})" for name, value in settings.items()]
        # CMake adds these to the flags above, and an object that is named twice does not link.
        for name in ("CFLAGS", "CXXFLAGS", "LDFLAGS"):
            ours = _cmake_text(self.environment[name])
            lines.append(f'string(REPLACE {ours} "" _crossproof_rest "$ENV{{{name}}}")')
            lines.append(f'set(ENV{{{name}}} "${{_crossproof_rest}}")')
        if self.ar:
            # The last two archive for INTERPROCEDURAL_OPTIMIZATION.
            for name in ("CMAKE_AR", "CMAKE_C_COMPILER_AR", "CMAKE_CXX_COMPILER_AR"):
                lines.append(f'set({name} {_cmake_text(self.ar)} CACHE FILEPATH "")')
        return "\n".join(["# Written by crossproof.", *lines, ""])


def handover_for(
    runner: EquippedRunner, roots: Roots, support: Sequence[Path], folder: Path, build: Path
) -> Handover:
    """`support` is objects, which the caller copies into `folder`. `build` is where it builds."""
    tools, target = runner.tools, runner.base.target
    # Debug information names sources from the project's root, even if the compiler ran in `build`.
    maps = [
        f"-ffile-prefix-map={build}=.",
        f"-ffile-prefix-map={build}/={roots.portable(str(build))}/",
    ]
    own = [
        *runner_flags(tools, runner.definition),
        *runner.last_flags,
        *roots.prefix_map_flags,
        *maps,
    ]
    cc, *cflags = tools.compiler(cxx=False)
    cxx, *cxxflags = tools.compiler(cxx=True)
    ar, script = tools.expand([target.toolchain.ar, target.toolchain.linker_script or ""])
    link_flags = anchored(tools.link_flags(allow_shared=True), tools.cwd)
    wrap = [WRAP_MAIN] if runner.definition.standalone else []
    libraries = tools.expand(target.toolchain.libraries)
    if target.toolchain.cxx_library:
        link_flags = (*link_flags, f"-L{folder}")  # For a build that says -lstdc++.
        libraries.insert(0, str(folder / _CXX_LIBRARY))
    return Handover(
        cc=cc,
        cxx=cxx,
        ar=ar,
        cflags=anchored([*cflags, *for_language(own, cxx=False)], tools.cwd),
        cxxflags=anchored([*cxxflags, *runner.cxxflags, *for_language(own, cxx=True)], tools.cwd),
        ldflags=(*link_flags, *wrap, *(str(folder / file.name) for file in support)),
        ldlibs=tuple(libraries),
        linker_script=script,
        system="Generic" if target.definition.bare_metal else "Linux",
        processor=processor_of(support[0]),
        folder=folder,
        tool_environment=tools.env,
    )


def processor_of(path: Path) -> str:
    """Empty if it is no ELF file."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with path.open("rb") as file:
            return str(ELFFile(file)["e_machine"]).removeprefix("EM_").lower()
    except (OSError, ELFError):
        return ""


def _for_build_file(flags: Sequence[str]) -> str:
    """CMake copies these as they are, and to Ninja and Make a `$` starts a variable."""
    return shlex.join(flags).replace("$", "$$")


def _cmake_text(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$") + '"'
