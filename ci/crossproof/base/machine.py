"""Facts about this machine that results depend on."""

import hashlib
import os
import platform
import sys
from functools import cache
from pathlib import Path

from crossproof.base import locations


@cache
def cpu_name() -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        lines = []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


@cache
def python_fingerprint() -> str:
    """Changes with Python, with the version of any installed package, and with our own code."""
    digest = hashlib.sha256(sys.version.encode())
    for folder in map(Path, sys.path):
        for record in sorted(folder.glob("*.dist-info")):
            digest.update(os.fsencode(record.name))
    for source in sorted(locations.PACKAGE.rglob("*.[pch]*")):
        if source.suffix in (".py", ".c", ".h"):
            digest.update(source.read_bytes())
    return digest.hexdigest()
