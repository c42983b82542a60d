"""A runner that is a CMake project. `probe.cmake` has CMake say how to link its library."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossproof.build.link_line import is_shared_library
from crossproof.build.own.handover import TOOLCHAIN_FILE
from crossproof.build.own.tree import BuildTree
from crossproof.build.toolchain import LINKED_SUFFIXES
from crossproof.build.units import BuildOutput
from crossproof.config.runner import CMakeBuild

RECIPES = ("cmake",)
PROBE = Path(__file__).with_name("probe.cmake")

_START = "-Wl,--crossproof-start"


def build_with_cmake(tree: BuildTree, project: CMakeBuild) -> BuildOutput:
    cmake, ninja = tree.tools.expand(["${cmake.cmake}", "${cmake.ninja}"])
    source, answers = tree.runner.source_folder("CMakeLists.txt"), tree.build / "crossproof"
    linking = tree.runner.definition.linking
    settings = {
        "CMAKE_MAKE_PROGRAM": ninja,
        "CMAKE_TOOLCHAIN_FILE": str(tree.handover.folder / TOOLCHAIN_FILE),
        "CMAKE_PROJECT_INCLUDE": str(PROBE),
        "CMAKE_LINK_DEPENDS_USE_LINKER": "OFF",
        "CROSSPROOF_TARGET": tree.tools.target.name,
        "CROSSPROOF_ENGINE": project.target,
        "CROSSPROOF_LINK_TOO": ";".join(linking.cmake_targets),
        "CROSSPROOF_LINK_WHOLE": "ON" if linking.is_whole else "OFF",
        "CROSSPROOF_PRIVATE_FLAGS": "ON" if tree.runner.definition.engine else "OFF",
        "CROSSPROOF_KEEP": ";".join(tree.tools.expand(tree.runner.definition.keep)),
    }
    for name, value in tree.variables(";").items():
        settings[name] = f"{settings[name]};{value}" if name == "CMAKE_PROJECT_INCLUDE" else value
    configure = [cmake, "-G", "Ninja", "--no-warn-unused-cli", "-S", str(source), "-B", "."]
    configure += [f"-D{name}={value}" for name, value in settings.items()]
    executable, link = answers / "executable", answers / "link"
    log = tree.check(tree.run(configure, tree.build, {}, [executable]))
    build = [cmake, "--build", ".", "-j", str(tree.workspace.jobs), "-t", "crossproof_probe"]
    outcome = tree.run(build, tree.build, {}, [link], is_long=True)
    log += tree.check(outcome)
    if executable.exists():
        return BuildOutput(executable=Path(os.fsdecode(executable.read_bytes())), log=log)
    if not link.exists():
        raise tree.fail("did not say how to link. Does it replace CMake's link rule?", outcome)
    includes, defines = ((answers / name).read_text("utf-8") for name in ("includes", "defines"))
    flags = [f"-isystem{each}" for each in includes.splitlines() if each]
    flags += [f"-D{each}" for each in defines.splitlines() if each]
    flags = list(dict.fromkeys(flags))
    words = os.fsdecode(link.read_bytes()).split("\0")[:-1]
    return BuildOutput(tuple(_engine_arguments(tree, words)), tuple(flags), log=log)


def _engine_arguments(tree: BuildTree, command: Sequence[str]) -> Iterator[str]:
    """The probe's link command, less the probe itself and what the target brings."""
    words, standard = command[command.index(_START) + 1 :], list(tree.handover.ldlibs)
    if standard and words[-len(standard) :] == standard:
        words = words[: -len(standard)]
    remaining = iter(words)
    for word in remaining:
        if word == "-o":
            next(remaining)
        elif "crossproof_probe.dir/" not in word:
            is_file = word.endswith((*LINKED_SUFFIXES, ".obj")) or is_shared_library(word)
            yield str(tree.build / word) if is_file and not word.startswith("-") else word
