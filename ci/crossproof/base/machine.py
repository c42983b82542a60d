"""Facts about this machine that results depend on."""

import glob
import hashlib
import os
import platform
import sys
from functools import cache
from pathlib import Path

from crossproof.base import locations
from crossproof.base.hashing import folder_digest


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
    for folder in sys.path:
        for record in sorted(glob.glob("*.dist-info", root_dir=folder or None)):  # noqa: PTH207
            digest.update(os.fsencode(record))
    digest.update(folder_digest(locations.PACKAGE, (".py", ".c", ".h")).encode())
    return digest.hexdigest()
