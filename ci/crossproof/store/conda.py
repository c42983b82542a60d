"""The `conda` source: py-rattler solves, and each package is checked against the index."""

import asyncio
import os
import shutil
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import rattler
import yaml
from rattler import exceptions
from rattler.package_streaming import extract

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.config.recipe import CondaSource
from crossproof.store.context import Context
from crossproof.store.installation import Package
from crossproof.store.system import System
from crossproof.store.transfer import https
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import timeout_seconds
from crossproof.store.transfer.retry import NETWORK_REMEDY
from crossproof.store.tree import UnpackedPackage

_SOLVE_TIMEOUTS = 20
"""An index is tens of megabytes, so the whole solve gets many times one silence."""


def fetch(name: str, source: CondaSource, work: Path, context: Context) -> list[UnpackedPackage]:
    failures: list[EnvironmentFailure] = []
    for channel in _channel_addresses(source.channel):
        try:
            records = _solve(source, channel, context)
            attempt = work / str(len(failures))
            attempt.mkdir()
            return [_fetch_package(name, record, attempt, context) for record in records]
        except EnvironmentFailure as failure:
            failures.append(failure)
    problems = "".join(f"\n  {failure.problem}" for failure in failures)
    raise EnvironmentFailure(f"Cannot fetch {name}:{problems}", failures[-1].remedy)


def _solve(source: CondaSource, channel: str, context: Context) -> list[rattler.RepoDataRecord]:
    try:
        specs = [rattler.MatchSpec(spec) for spec in source.packages]
    except exceptions.InvalidMatchSpecError as error:
        raise UsageError(
            f"Cannot read the conda packages {', '.join(source.packages)}: {error}.",
            "Write each like 'cmake', 'cmake 3.31.*' or 'cmake ==3.31.6'.",
        ) from None
    try:
        solving = rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=context.lists / "conda"),
            **_solving_for(context.system),
        )
        records = asyncio.run(asyncio.wait_for(solving, _SOLVE_TIMEOUTS * timeout_seconds()))
    except exceptions.SolverError as error:
        raise EnvironmentFailure(
            without_secrets(f"{channel}: {str(error).strip()}"),
            "Check the packages' names and versions, and that they are built for this machine.",
        ) from None
    except (exceptions.GatewayError, exceptions.InvalidChannelError, TimeoutError) as error:
        raise EnvironmentFailure(
            without_secrets(f"Cannot read the index of {channel} ({error or 'timed out'})."),
            f"{NETWORK_REMEDY} A mirror is named by 'channel_alias' in ~/.condarc.",
        ) from None
    if source.dependencies is not True:
        records = [
            record
            for record in records
            if any(spec.matches(record) for spec in specs)
            or any(fnmatchcase(record.name.normalized, each) for each in source.dependencies or ())
        ]
    return sorted(records, key=lambda record: record.name.normalized)


def _solving_for(system: System) -> dict[str, Any]:
    if system.glibc is None:
        return {"virtual_packages": rattler.VirtualPackage.detect()}
    # A container has the kernel of its engine, and Docker runs on none older than this.
    versions = {"__unix": "0", "__linux": "3.10", "__glibc": system.glibc or "0"}
    build = rattler.BuildString("0")
    virtual = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in versions.items()
    ]
    subdir = "linux-" + system.architecture.replace("x86_64", "64")
    return {"platforms": [subdir, "noarch"], "virtual_packages": virtual}


def _fetch_package(
    name: str, record: rattler.RepoDataRecord, work: Path, context: Context
) -> UnpackedPackage:
    file_name = Path(record.file_name).name
    if not record.sha256:
        raise EnvironmentFailure(
            f"The channel's index has no SHA-256 for {file_name}.", "Choose a later version."
        )
    package = Package(
        name=record.name.normalized, version=str(record.version), sha256=record.sha256.hex()
    )
    archive, folder = work / file_name, work / package.sha256
    wanted = context.download(f"Downloading {package.name} for {name}", package.sha256)
    https.download(record.url, archive, wanted)
    try:
        extract(archive, folder)
    except Exception as error:  # py-rattler does not export the class that it raises here.
        raise EnvironmentFailure(
            f"Cannot unpack {file_name}: {error}.",
            "If the disk is full, free some space. Otherwise the package is faulty.",
        ) from None
    archive.unlink()
    shutil.rmtree(folder / "info", ignore_errors=True)
    return UnpackedPackage(folder, package)


def _channel_addresses(channel: str) -> list[str]:
    """Where this machine looks for a channel. A bare name is left to py-rattler's default."""
    settings = _settings()
    if mirrors := _entry(settings, "mirrored_channels", channel):
        return [str(each) for each in mirrors] if isinstance(mirrors, list) else [str(mirrors)]
    base = (
        _entry(settings, "custom_channels", channel)
        or os.environ.get("CONDA_CHANNEL_ALIAS")
        or os.environ.get("MAMBA_CHANNEL_ALIAS")
        or settings.get("channel_alias")
    )
    return [f"{str(base).rstrip('/')}/{channel}" if base else channel]


def _entry(settings: dict[str, Any], table: str, channel: str) -> Any:
    entries = settings.get(table)
    return entries.get(channel) if isinstance(entries, dict) else None


def _settings() -> dict[str, Any]:
    """The files that conda and mamba read, the later over the earlier."""
    home = Path.home()
    files = [
        *(Path("/etc/conda") / name for name in (".condarc", "condarc", ".mambarc")),
        *(home / name for name in (".config/conda/.condarc", ".conda/.condarc")),
        *(home / name for name in (".condarc", ".mambarc")),
        *(Path(os.environ[name]) for name in ("CONDARC", "MAMBARC") if os.environ.get(name)),
    ]
    settings: dict[str, Any] = {}
    for file in filter(os.path.isfile, files):
        try:
            settings.update(yaml.safe_load(file.read_bytes()) or {})
        except (OSError, TypeError, ValueError, yaml.YAMLError):
            raise EnvironmentFailure(
                f"Cannot read {file}, which may name a conda mirror.",
                "Make it a readable YAML mapping, or remove it.",
            ) from None
    return settings
