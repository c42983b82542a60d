"""What every target needs of this machine."""

import platform
import shutil
import sys
import tempfile
from pathlib import Path

from crossproof.base import locations
from crossproof.base.ci_job import setting
from crossproof.base.errors import CrossproofError
from crossproof.base.schema import format_size
from crossproof.cli.doctor.findings import Finding, Section, State
from crossproof.execute import file_watch, sandbox
from crossproof.execute.step import Step
from crossproof.execute.user_environment import passed_on
from crossproof.store import access
from crossproof.store.space import SPACE_REMEDY
from crossproof.workspace.workspace import Workspace

_COMFORTABLE_SPACE = 4 << 30
_ONNX_PACKAGES = ("onnxruntime", "onnx", "emx-onnx-cgen")
_IMPORT_AND_NAME = """\
import importlib, importlib.metadata, sys
for name in sys.argv[1:]:
    importlib.import_module(name.replace("-", "_"))
print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in sys.argv[1:]))
"""


def examine_machine(workspace: Workspace) -> Section:
    findings = [_system(workspace), _confinement(), _packages(workspace), _home(), _private_store()]
    if access.is_offline():
        findings.append(Finding(State.NOTE, "network", "offline, so nothing can be fetched"))
    return Section("This machine", findings)


def examine_docker() -> Section:
    from crossproof.docker.engine import connect  # Slow to import.

    try:
        engine = connect()
    except CrossproofError as error:
        return Section("Docker", [Finding.from_error("engine", error)])
    fact = f"API {engine.api.api_version}, with {format_size(engine.memory)} of memory"
    engine.api.close()
    toolchains = Finding(
        State.NOTE, "toolchains", "`crossproof fetch --docker` installs and checks them"
    )
    return Section("Docker", [Finding(State.OK, "engine", fact), toolchains])


def _system(workspace: Workspace) -> Finding:
    try:
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        name = platform.system()
    python = f"Python {platform.python_version()}"
    fact = f"{name} on {platform.machine()}, {python}, --jobs {workspace.jobs}"
    if platform.system() == "Linux":
        return Finding(State.OK, "system", fact)
    return Finding(State.NOTE, "system", fact, "The shipped toolchains are for Linux.")


def _confinement() -> Finding:
    if obstacle := sandbox.obstacle():
        remedy = "Until then no run is cached, and `replay` needs --allow-native or --docker."
        return Finding(State.NOTE, "confinement", f"none: {obstacle}", remedy)
    if not file_watch.is_available():
        fact = "Landlock, but seccomp cannot report here, so a refused file is not named"
        return Finding(State.NOTE, "confinement", fact)
    return Finding(State.OK, "confinement", "Landlock keeps each case to its own folder")


def _packages(workspace: Workspace) -> Finding:
    """In a child, since a native library that does not suit the machine may end its process."""
    argv = [sys.executable, "-c", _IMPORT_AND_NAME, *_ONNX_PACKAGES]
    outcome = workspace.executor.run(Step(argv, Path(sys.prefix), passed_on(), on_host=True))
    last_line = outcome.output.strip().rpartition("\n")[2]
    if outcome.ok:
        return Finding(State.OK, "packages", last_line)
    return Finding(
        State.LACKING,
        "packages",
        f"ONNX models cannot be tested: {last_line or f'Python {outcome.summary}'}",
        "Install crossproof again, in a fresh virtual environment.",
    )


def _home() -> Finding:
    home = locations.home()
    try:
        existing = next(folder for folder in (home, *home.parents) if folder.exists())
        tempfile.TemporaryFile(dir=existing).close()
        free = shutil.disk_usage(existing).free
    except OSError as error:
        remedy = "Set CROSSPROOF_HOME to a folder that you can write to."
        return Finding(State.LACKING, "store", f"cannot write to {home}: {error.strerror}", remedy)
    fact = f"{home}, with {format_size(free)} free"
    if free < _COMFORTABLE_SPACE:
        return Finding(State.NOTE, "store", f"{fact}, which a fetch may use up", SPACE_REMEDY)
    return Finding(State.OK, "store", fact)


def _private_store() -> Finding:
    subject = "private store"
    if not setting(access.STORE):
        return Finding(State.NOTE, subject, f"none, since {access.STORE} is not set")
    try:
        access.s3_object("store:")
    except CrossproofError as error:
        return Finding.from_error(subject, error)
    if identity := access.identity():
        return Finding(State.OK, subject, f"named, with {identity.value} to sign in; not contacted")
    return Finding(State.NOTE, subject, access.obstacle("store:"), access.IDENTITY_REMEDY)
