"""The `pypi` source: one wheel, downloaded by pip so that all of pip's configuration counts."""

import os
import sys
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import PypiSource, Wheel
from crossproof.execute.step import Limits, Step
from crossproof.execute.user_environment import passed_on
from crossproof.store.context import Context
from crossproof.store.installation import Package
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import verify
from crossproof.store.tree import UnpackedPackage
from crossproof.store.unpack import unpack

_LIMITS = Limits(seconds=3600)
_PASSED_ON = ("NETRC", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "SSL_CERT_FILE", "SSL_CERT_DIR")
_PASSED_ON_ENDINGS = ("_PROXY", "_CA_BUNDLE")


def fetch(name: str, source: PypiSource, work: Path, context: Context) -> list[UnpackedPackage]:
    wheel = _chosen(name, source, source.architecture or context.system.architecture)
    context.progress.note(f"Downloading {source.package} {source.version} for {name}")
    file = _download(name, source, wheel, work, context)
    verify(file.name, file, wheel.sha256)
    folder = work / "unpacked"
    unpack(file, folder, shown=file.name, checkpoint=context.pause)
    file.unlink()
    package = Package(name=source.package, version=source.version, sha256=wheel.sha256)
    return [UnpackedPackage(folder, package)]


def _chosen(name: str, source: PypiSource, architecture: str) -> Wheel:
    pinned = source.wheels.get(architecture) or source.wheels.get("any")
    if isinstance(pinned, Wheel):
        return pinned
    wanted, choices = architecture, list(source.wheels)
    if pinned:
        by_python = {each.tag.partition("-")[0]: each for each in pinned}
        if source.python in by_python:
            return by_python[source.python]
        wanted, choices = f"this Python, {source.python}", list(by_python)
    raise EnvironmentFailure(
        f"{name} pins no wheel of {source.package} for {wanted}.",
        f"It has one for {', '.join(choices)}. Add another under the source's 'wheels'.",
    )


def _download(name: str, source: PypiSource, wheel: Wheel, work: Path, context: Context) -> Path:
    pinned = f"{source.package}=={source.version}"
    (work / "wanted.txt").write_text(f"{pinned} --hash=sha256:{wheel.sha256}\n", encoding="ascii")
    argv = [
        *(sys.executable, "-m", "pip", "download", "--requirement=wanted.txt", "--dest=."),
        *("--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--no-cache-dir"),
        *("--no-input", "--quiet", "--disable-pip-version-check"),
        *_tag_arguments(wheel.tag),
    ]
    step = Step(argv, work, passed_on() | _pip_environment(), limits=_LIMITS, on_host=True)
    outcome = context.executor.run(step)
    files = list(work.glob("*.whl"))
    if not outcome.ok or len(files) != 1:
        lines = without_secrets(outcome.output).strip().splitlines()[-8:]
        said = "".join(f"\n  {line.strip()[:300]}" for line in lines if line.strip())
        raise EnvironmentFailure(
            f"Cannot download {pinned} ({wheel.tag}) for {name}: pip {outcome.summary}.{said}",
            "Check the wheel's tag and SHA-256, the network, and the index in `pip config list`.",
        )
    return files[0]


def _tag_arguments(tag: str) -> list[str]:
    pythons, abis, platforms = (part.split(".") for part in tag.split("-"))
    return [
        f"--implementation={pythons[-1][:2]}",
        f"--python-version={pythons[-1][2:]}",
        *(f"--abi={abi}" for abi in abis),
        *(f"--platform={each}" for each in platforms),
    ]


def _pip_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith("PIP_")
        or name in _PASSED_ON
        or name.upper().endswith(_PASSED_ON_ENDINGS)
    }
