"""`./nox` tests the examples on every default target. `./nox --list` shows the other sessions."""

import sys
from pathlib import Path

import nox

import crossproof

crossproof.add_sessions(config="examples/crossproof.yaml")


def _run_tool(session: nox.Session, module: str, *arguments: str) -> None:
    """./nox installs only what crossproof needs, and wipes the mark whenever the pins change."""
    from filelock import FileLock

    mark = Path(sys.prefix, "crossproof-tools")
    with FileLock(f"{mark}.lock"):
        if not mark.exists():
            install = ("pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check")
            session.run(sys.executable, "-m", *install, "--requirement", "requirements.txt")
            mark.touch()
    session.run(sys.executable, "-m", module, *arguments)


def _pytest(session: nox.Session, marks: str) -> None:
    _run_tool(session, "pytest", "-n", "auto", "-m", marks, *session.posargs)


@nox.session(python=False, default=False)
def tests(session: nox.Session) -> None:
    """Run crossproof's own tests, on real compilers and emulators."""
    _pytest(session, "not slow and not exhaustive")


@nox.session(name="tests-slow", python=False, default=False)
def tests_slow(session: nox.Session) -> None:
    """Run the second tier of tests."""
    _pytest(session, "slow and not exhaustive")


@nox.session(name="tests-exhaustive", python=False, default=False)
def tests_exhaustive(session: nox.Session) -> None:
    """Run the tests that are too long for the merge gate."""
    _pytest(session, "exhaustive")


@nox.session(python=False, default=False)
def benchmarks(session: nox.Session) -> None:
    """Measure crossproof against its speed targets. `-- --help` lists the arguments."""
    _run_tool(session, "benchmarks", *session.posargs)


@nox.session(python=False, default=False)
def conformance(session: nox.Session) -> None:
    """Run ONNX's node tests on the host and the default targets."""
    session.run(sys.executable, "-m", "conformance", *session.posargs)


@nox.session(python=False, default=False)
def docs(session: nox.Session) -> None:
    """Generate the pages of keys and flags, and the config's JSON Schema."""
    _run_tool(session, "docgen")


@nox.session(python=False, default=False)
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and mypy and import-linter on the source."""
    _run_tool(session, "ruff", "check", ".")
    _run_tool(session, "ruff", "format", "--check", ".")
    _run_tool(session, "mypy")
    session.run(Path(sys.executable).with_name("lint-imports"), "--no-cache", "--no-logo")
