"""What the tools must be told, wherever they are."""

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crossproof.execute.local import BASE_ENVIRONMENT

FOLDER = "XtensaTools"
LICENCE = "XTENSAD_LICENSE_FILE"
LICENCE_VARIABLES = (LICENCE, "LM_LICENSE_FILE")
# With which the licence manager identifies this machine, and finds its server.
_FOR_LICENSING = (
    *("/proc", "/sys"),
    *(f"/etc/{name}" for name in ("host.conf", "hosts", "nsswitch.conf", "resolv.conf")),
)
_PATH_IN_PARAMS = re.compile(r"(?<![^\s=\[\"])/[^\s\]\"]+")


@dataclass(frozen=True)
class Tools:
    folder: Path
    """`RELEASE/XtensaTools`."""
    registry: Path
    core: str
    licence: Path | None = None
    """None to use the licence file or server that this machine names."""

    @property
    def env(self) -> dict[str, str]:
        own = {name: os.environ[name] for name in LICENCE_VARIABLES if os.environ.get(name)}
        return {
            "XTENSA_TOOLCHAIN": str(self.folder.parents[1]),
            "TOOLCHAIN_VER": self.folder.parent.name,
            "XTENSA_SYSTEM": str(self.registry),
            "XTENSA_CORE": self.core,
            **({LICENCE: str(self.licence)} if self.licence else own),
            "PATH": f"{self.folder / 'bin'}:{BASE_ENVIRONMENT['PATH']}",
        }


def files_read(env: Mapping[str, str]) -> list[str]:
    """What the simulator reads beyond its own folder, given the `env` of its Tools."""
    registry = env["XTENSA_SYSTEM"]
    places = [*registry.split(os.pathsep), *_FOR_LICENSING]
    places += [each for name in LICENCE_VARIABLES for each in env.get(name, "").split(os.pathsep)]
    with contextlib.suppress(OSError):
        params = Path(registry, f"{env['XTENSA_CORE']}-params").read_bytes()
        places += _PATH_IN_PARAMS.findall(re.sub(r"(?m)^\s*#.*", "", os.fsdecode(params)))
    return [each for each in places if each.startswith("/")]
