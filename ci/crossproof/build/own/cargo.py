"""A runner that is a Cargo crate. Its library is built as a static one, and crossproof links it."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossproof.base import locations
from crossproof.base.errors import UsageError
from crossproof.build.own import shipped_crates
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.build.own.tree import BuildTree
from crossproof.build.units import BuildOutput
from crossproof.config.runner import CargoBuild
from crossproof.execute.redacting import verbatim
from crossproof.execute.step import Limits, Step
from crossproof.execute.user_environment import passed_on
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.cargo_errors import explain_lacks, lacks_in
from crossproof.store.access import require_network
from crossproof.workspace.workspace import Workspace

# Build scripts and procedural macros are programs of this machine, and need its linker.
RECIPES = ("rust", "host-gcc")

_THIS_MACHINE = "host-tuple"
_TREE_OPTIONS = ("--edges=features,no-build,no-dev,no-proc-macro", "--prefix=depth")
_FOR_THE_NETWORK = re.compile(
    r"(?i)(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE|GIT_SSL_CAINFO|SSH_AUTH_SOCK"
    r"|CARGO_(HTTP|NET|REGISTRY|REGISTRIES)_\w+"
)
_UNREACHABLE = re.compile(
    r"(?i)network|resolve host|connect|timed? ?out|timeout|SSL|certificate|failed to download"
    r"|got [45]\d\d|No space left"
)


def fetch_crates(workspace: Workspace, runner: EquippedRunner) -> Failure | None:
    """The one step that may use the network, and only if a crate is missing."""
    folder = runner.source_folder("Cargo.toml")
    env = passed_on() | _environment(runner) | _rust_flags(runner)
    if shipped_crates.is_shipped(runner):
        copy = workspace.work / "crates" / runner.base.target.name / runner.name
        folder = shipped_crates.copy_crate(runner, copy)
    if "RUSTC_BOOTSTRAP" in runner.definition.variables:
        env["RUSTC_BOOTSTRAP"] = "1"  # Or a manifest with unstable features cannot even be read.
    # What build scripts and procedural macros depend on is chosen for this machine.
    command = [*_cargo(runner, "fetch"), f"--target={_THIS_MACHINE}"]
    step = Step(command, folder, env, limits=Limits(seconds=1800))
    if workspace.executor.run(replace(step, argv=[*step.argv, "--offline"])).ok:
        return None
    require_network(f"Fetching the crates of runner {runner.name}")
    network = passed_on(filter(_FOR_THE_NETWORK.fullmatch, os.environ))
    outcome = workspace.executor.run(replace(step, env=env | network, network=True))
    if outcome.ok:
        return None
    why = outcome.output[max(outcome.output.find("error"), 0) :].strip()[:1500]
    message = f"Cannot fetch the crates of runner {runner.name}: {why}"
    if _UNREACHABLE.search(why):
        return Failure(status="error", message=message, cause="environment", log=outcome.transcript)
    return Failure(status="build-error", message=message, log=outcome.transcript)


def build_with_cargo(tree: BuildTree, crate: CargoBuild) -> BuildOutput:
    env = _environment(tree.runner) | _build_environment(tree, crate) | tree.variables()
    if not shipped_crates.is_shipped(tree.runner):
        if tree.runner.builds_each_model:
            _forget_last_model(tree, crate, env)
        return _compile(tree, crate, env, tree.runner.source_folder("Cargo.toml"), tree.build)
    with shipped_crates.shared_folder(tree) as shared:
        folder = shipped_crates.copy_crate(tree.runner, shared / "crate")
        return _only_what_is_used(tree, _compile(tree, crate, env, folder, shared / "target"))


def _compile(
    tree: BuildTree, crate: CargoBuild, env: dict[str, str], folder: Path, build: Path
) -> BuildOutput:
    command = [
        *_cargo(tree.runner, "rustc"),
        *_selection(crate),
        "--lib",
        "--crate-type=staticlib",
        "--message-format=json",
        "--keep-going",  # So that one run names every crate that does not suit the target.
        f"--profile={crate.profile}",
        f"--target-dir={build}",
        f"--jobs={tree.workspace.jobs}",
    ]
    outcome = tree.run(command, folder, env)
    reports, for_people = _split_output(verbatim(outcome))
    outcome = replace(outcome, output=outcome.step.roots.redacted(for_people))
    if not outcome.ok and (lacks := lacks_in(reports)):
        cargo_tree = [*_cargo(tree.runner, "tree"), *_selection(crate), *_TREE_OPTIONS]
        why = explain_lacks(
            lacks,
            tree.tools.target.name,
            lambda package: tree.run([*cargo_tree, f"--invert={package}"], folder, env).output,
        )
        raise tree.fail(f"failed. {why}", outcome)
    log = tree.check(outcome)
    files = [name for report in reports for name in report.get("filenames", ())]
    if not (archives := [name for name in files if name.endswith(".a")]):
        raise tree.fail("succeeded, but Cargo named no static library.", outcome)
    # The crate itself comes after all that it needs.
    return BuildOutput(link=(archives[-1],), log=log)


def _selection(crate: CargoBuild) -> list[str]:
    return [
        "--offline",
        *([f"--package={crate.package}"] if crate.package else []),
        *(f"--features={each}" for each in crate.features),
        *([] if crate.default_features else ["--no-default-features"]),
    ]


def _split_output(output: str) -> tuple[list[dict[str, Any]], str]:
    """Cargo's JSON messages, and what it would have printed without them."""
    reports, lines = [], []
    for line in output.split("\n"):
        if not line.startswith('{"reason":'):
            lines.append(line)
            continue
        with suppress(json.JSONDecodeError):  # Cut short, if the build was ended.
            reports.append(json.loads(line))
            if rendered := reports[-1].get("message", {}).get("rendered"):
                lines.append(rendered.removesuffix("\n"))
    return reports, "\n".join(lines)


def _only_what_is_used(tree: BuildTree, built: BuildOutput) -> BuildOutput:
    """The library holds every dependency and its debug information: too much for each model."""
    engine = tree.build / "engine.o"
    roots = [f"-Wl,--undefined=crossproof_engine_{name}" for name in ("open", "run")]
    link = [tree.handover.cc, "-r", "-nostdlib", "-Wl,--gc-sections,-S", *roots, *built.link]
    tree.check(tree.run([*link, "-o", str(engine)], tree.build, {}, [engine]))
    return replace(built, link=(str(engine),))


def _forget_last_model(tree: BuildTree, crate: CargoBuild, env: dict[str, str]) -> None:
    """Cargo does not see that a build script reads a variable. Dependencies stay built."""
    folder, cargo = tree.runner.source_folder(), tree.tools.expand(["${rust.cargo}"])
    chosen = [f"--package={crate.package}"] if crate.package else []
    named = tree.run([*cargo, "pkgid", "--offline", "--quiet", *chosen], folder, env)
    tree.check(named)
    which = [f"--package={verbatim(named).strip()}", f"--profile={crate.profile}"]
    clean = [*_cargo(tree.runner, "clean"), "--offline", f"--target-dir={tree.build}", *which]
    tree.check(tree.run(clean, folder, env))


def _cargo(runner: EquippedRunner, subcommand: str) -> list[str]:
    target = runner.base.target
    command = [*runner.tools.expand(["${rust.cargo}"]), subcommand]
    command.append(f"--target={target.toolchain.rust_target}")
    if _builds_standard_library(runner):
        parts = "core,alloc" if target.definition.bare_metal else "std,panic_abort"
        command.append(f"-Zbuild-std={parts}")
    # The user's mirrors and registries, which our own CARGO_HOME would hide.
    theirs = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    files = [theirs / name for name in ("config", "config.toml") if (theirs / name).is_file()]
    return command + [f"--config={file}" for file in files[:1]]


def _builds_standard_library(runner: EquippedRunner) -> bool:
    name = runner.base.target.toolchain.rust_target
    (built_in,) = runner.tools.expand(["${rust.built_in_targets}"])
    return name != _THIS_MACHINE and not Path(built_in, name).is_dir()


def _environment(runner: EquippedRunner) -> dict[str, str]:
    (rustc,) = runner.tools.expand(["${rust.rustc}"])
    env = {"CARGO_HOME": str(locations.home() / "crates"), "RUSTC": rustc}
    return env | ({"RUSTC_BOOTSTRAP": "1"} if _builds_standard_library(runner) else {})


def _rust_flags(runner: EquippedRunner) -> dict[str, str]:
    """Their `--cfg` and target features choose dependencies too."""
    found = {}
    for name, flags in runner.definition.variables.items():
        if name.endswith("RUSTFLAGS"):
            with suppress(UsageError):  # A placeholder that only the build can fill in.
                found[name] = " ".join(runner.tools.expand(flags))
    return found


def _build_environment(tree: BuildTree, crate: CargoBuild) -> dict[str, str]:
    cc, cxx, ar = tree.tools.expand(["${host-gcc.cc}", "${host-gcc.cxx}", "${host-gcc.ar}"])
    linker = tree.handover.folder / "bin" / "cc"  # rustc looks for that name in PATH.
    if not linker.is_symlink():
        linker.parent.mkdir()
        linker.symlink_to(cc)
    handed = tree.handover.environment
    names = ("CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CMAKE_TOOLCHAIN_FILE")
    profile = f"CARGO_PROFILE_{crate.profile.upper().replace('-', '_')}"
    handed |= {"CC": tree.handover.cc, "CXX": tree.handover.cxx}  # Read as paths, not by a shell.
    for_target = {name: handed[name] for name in names if name in handed}
    for_host = {"CC": cc, "CXX": cxx, "AR": ar}
    if tree.tools.target.toolchain.rust_target == _THIS_MACHINE:
        # The `cc` crate then reads only these, for the engine and for Cargo's own programs alike.
        for_host = for_target | {name: f"{handed[name]} -fPIC" for name in ("CFLAGS", "CXXFLAGS")}
    return {
        "PATH": os.pathsep.join([str(linker.parent), os.environ.get("PATH", os.defpath)]),
        # A panic cannot unwind through the harness, and a fault is reported by its line.
        f"{profile}_PANIC": "abort",
        f"{profile}_DEBUG": "line-tables-only",
        # For build scripts that compile C, as the `cc` and `cmake` crates read them.
        **{f"TARGET_{name}": value for name, value in for_target.items()},
        **{f"HOST_{name}": value for name, value in for_host.items()},
        "CC_SHELL_ESCAPED_FLAGS": "1",
    }
