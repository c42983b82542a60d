"""Archives shaped like Cadence's. Their tools enforce the contract, then call GCC and QEMU."""

import glob
import shlex
import subprocess
from pathlib import Path

from crossproof.base import locations
from crossproof.base.templates import expand, expand_all
from crossproof.config.catalog import Catalog
from tests.store.web import Link, tarball
from tests.support import REPOSITORY, install

RELEASE = "RI-2022.9-linux"
LICENCE_KEY = "0F1E-LICENCE-KEY"
_SCRIPTS = Path(__file__).parent / "vendor_tools"
_SUPPORT = Path(__file__).parent / "vendor_support"
# Or the image would get the stand-in's stack probes and instruction counts.
_NOT_THE_VENDORS = [
    "-Dcrossproof_platform_progress=unused_progress",
    "-Dcrossproof_attend_to_probe=unused_attend",
]
_PARAMS = """\
# PRIVATE-PARAMS of {core}
install-prefix = /vendor/build/tools
xtensa-tools = /vendor/build/tools-14.09
config-prefix = /vendor/build/tools/cores/{core}
isa-base-dlls = /vendor/build/tools/cores/{core}/lib/isa
simulator = {simulator}
"""


def tools_files(release=RELEASE):
    files = {f"bin/{script.name}": script.read_text() for script in _SCRIPTS.iterdir()}
    files |= {"bin/xt-clang++": Link("xt-clang"), "Tools/lib/iss": ""}
    return {f"{release}/XtensaTools/{name}": content for name, content in files.items()}


def new_home(folder):
    """It shares only the open toolchains with the real one."""
    install("host-gcc")
    folder.mkdir()
    (folder / "toolchains").symlink_to(locations.home() / "toolchains")
    return str(folder)


class Vendor:
    """The open stand-in's start-up code plays the part of the linker support package."""

    def __init__(self, folder):
        catalog = Catalog()
        stand_in = catalog.targets["hifi4"].toolchains["open"]
        values = {f"memory.{name}": str(size) for name, size in stand_in.memory.items()}
        for tool in stand_in.tools:
            values |= {f"{tool}.{name}": path for name, path in install(tool).paths.items()}
        cc = expand_all([stand_in.cc, *stand_in.flags, *stand_in.source_flags], values)
        cxx = expand_all([stand_in.cxx, *stand_in.flags, *stand_in.cxxflags], values)
        includes = [
            *expand_all(stand_in.include_dirs, values),
            REPOSITORY / "runners/harness/include",
        ]
        patterns = expand_all(stand_in.sources, values)
        sources = [file for each in patterns for file in sorted(glob.glob(each))]  # noqa: PTH207
        sources = [
            str(_SUPPORT / "runtime.c"),
            *(s for s in sources if not s.endswith("/measure.c")),
        ]
        cc.append(f"-isystem{_SUPPORT / 'include'}")
        objects = [str(folder / f"{index}.o") for index in range(len(sources))]
        for source, output in zip(sources, objects, strict=True):
            compiler = cxx if source.endswith(".cpp") else cc
            flags = [*(f"-I{each}" for each in includes), *_NOT_THE_VENDORS]
            subprocess.run([*compiler, *flags, "-c", source, "-o", output], check=True)
        link = expand_all([*stand_in.ldflags, "-T", stand_in.linker_script], values)
        link += [
            "-Wl,--defsym=_end=crossproof_free_start,--defsym=_stack_sentry=crossproof_stack_bottom"
        ]
        # The image's own platform functions come first, and so win over the stand-in's.
        rest = ["-Wl,-z,muldefs", *objects, *expand_all(stand_in.libraries, values)]
        # The simulator is confined to its own folder and to those that its params name.
        self.simulator = install(stand_in.emulator.recipe).root
        self._open_tools = (
            f'open_cc() {{ exec {shlex.join(cc)} "$@"; }}\n'
            f'open_cxx() {{ exec {shlex.join(cxx)} "$@"; }}\n'
            f'open_link() {{ exec {shlex.join(cc + link)} "$@" {shlex.join(rest)}; }}\n'
            f'open_ar() {{ exec {shlex.quote(expand(stand_in.ar, values))} "$@"; }}\n'
            f"open_run() {{ {_emulator_command(catalog, stand_in.emulator, values)}; }}\n"
        )

    def core_files(self, core, release=RELEASE, idma=False):
        files = {
            f"config/{core}-params": _PARAMS.format(core=core, simulator=self.simulator),
            "misc/license.dat": f"FEATURE {core} {LICENCE_KEY}\n",
            "lib/isa": "",
            "open-tools.sh": self._open_tools,
            **({"lib/libidma.a": ""} if idma else {}),
        }
        return {f"{release}/{core}/{name}": content for name, content in files.items()}

    def core_archive(self, core, **options):
        return tarball(self.core_files(core, **options)) + b"bytes after the gzip stream"


def _emulator_command(catalog, choice, values):
    known = {name: expand(text, values) for name, text in choice.parameters.items()}
    known |= install(choice.recipe).paths
    known |= {name: f"@{name}@" for name in ("image", "entry", "semihosting_arguments")}
    words = expand_all(catalog.recipes[choice.recipe].launchers[choice.launcher].command, known)
    command = " ".join(f"'{word}'" for word in words)
    for name in ("image", "entry", "semihosting_arguments"):
        command = command.replace(f"@{name}@", f"'\"${name}\"'")
    return command
