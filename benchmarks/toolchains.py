"""Asks crossproof for its tools and flags."""

import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.baselines.job import IMAGE, INPUTS, OUTPUTS, PREFILL, Commands
from benchmarks.errors import Invalid
from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.base.roots import Roots
from crossproof.build.toolchain import CXX_SUFFIXES, Toolchain
from crossproof.build.units import support_sources_for
from crossproof.config.project_file import load_project
from crossproof.formats.results import Failure
from crossproof.package.host_runs import emulator_choice
from crossproof.pipeline import fetch_targets
from crossproof.plan.planner import Request, plan_targets
from crossproof.run.emulator import Emulator, find_emulator
from crossproof.workspace.fetch import fetch_recipes, installed
from crossproof.workspace.workspace import new_workspace

NODE_TARGET = "thumbv6m"
MODEL_TARGETS = (NODE_TARGET, "hifi4", "vision")
_FOR_OWN_CODE = ("host-gcc", "native", "valgrind")


@dataclass(frozen=True)
class FetchedTools:
    commands: Commands
    """For NODE_TARGET."""
    home: Path
    installs: list[Path]
    """The folders in `home` that crossproof needs."""
    versions: dict[str, str]


def program(name: str) -> str:
    """One that is installed beside this Python."""
    return str(Path(sys.executable).with_name(name))


def fetch_tools() -> FetchedTools:
    project = load_project(Path(__file__).with_name("crossproof.yaml"))
    workspace = new_workspace(Path(), None, Progress())
    targets = plan_targets(project, Request(targets=MODEL_TARGETS, toolchain="open"))
    fetched = fetch_targets(workspace, project.catalog, targets)
    fetched |= fetch_recipes(workspace, project.catalog, ["ctest", *_FOR_OWN_CODE])
    installs = installed(fetched, fetched)
    if isinstance(installs, Failure):
        raise Invalid(installs.message)
    by_name = {each.name: each for each in installs}

    target = targets[0]
    compilers = [by_name[name] for name in target.toolchain.tools]
    toolchain = Toolchain(target, compilers, Roots(), project.root)
    support = support_sources_for(toolchain)
    emulator = find_emulator(project.catalog, fetched, emulator_choice(target))
    assert isinstance(emulator, Emulator)
    arguments = [f"--inputs={INPUTS}", f"--outputs={OUTPUTS}", f"--prefill={PREFILL}"]
    commands = Commands(
        support=[
            [
                *toolchain.compiler(cxx=unit.source.suffix in CXX_SUFFIXES),
                *unit.flags,
                *("-c", str(unit.source)),
            ]
            for unit in (*support.platform, *support.harness)
        ],
        build=[
            *toolchain.compiler(cxx=False),
            f"-I{locations.data_root() / 'runners' / 'harness' / 'include'}",
            *toolchain.link_flags(allow_shared=False),
        ],
        libraries=toolchain.expand(target.toolchain.libraries),
        # A Cortex-M finds its entry point in the vector table.
        emulator=emulator.command(IMAGE, 0, arguments),
        ninja=by_name["ctest"].paths["ninja"],
        ctest=by_name["ctest"].paths["ctest"],
    )
    versions = {
        package.name: package.version
        for each in installs
        for package in each.packages
        if package.name.startswith(("gcc-arm", "gcc-xtensa", "qemu-system", "cmake", "ninja"))
    }
    roots = [each.root for each in installs if each.name != "ctest" and each.root.exists()]
    return FetchedTools(commands, locations.home(), roots, versions)
