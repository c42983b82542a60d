"""Tells two builds of a Python package apart. Those who work on one keep its version."""

import hashlib
from importlib.util import find_spec
from pathlib import Path


def installed_builds(packages: tuple[str, ...]) -> str | None:
    """A digest of their wheels' files. None if one is absent, or is a checkout that may change."""
    digest = hashlib.sha256()
    for name in packages:
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            return None
        site = Path(spec.origin).parents[1]
        # A wheel seldom has another name than its package, as PyYAML has.
        if not (listed := _recorded(site, name, f"{name}*") or _recorded(site, name, "*")):
            return None
        digest.update(b"\n".join(sorted(listed)))
    return digest.hexdigest()


def _recorded(site: Path, package: str, wheels: str) -> list[bytes]:
    """Only the package's own files: a script's hash depends on where it was installed."""
    prefix = f"{package}/".encode()
    return [
        line
        for record in site.glob(f"{wheels}.dist-info/RECORD")
        for line in record.read_bytes().splitlines()
        if line.startswith(prefix) and b"__pycache__" not in line
    ]
