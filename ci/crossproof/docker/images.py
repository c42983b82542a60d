"""Builds an image from a base, once, and finds out which system it holds."""

import hashlib
import io
import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docker.errors import NotFound
from docker.utils import parse_repository_tag
from filelock import FileLock

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.files import replacing
from crossproof.base.progress import Progress
from crossproof.docker.channel import SystemInfo
from crossproof.docker.confinement import Confinement
from crossproof.docker.container import Container
from crossproof.docker.engine import DockerEngine, explained
from crossproof.docker.view import View
from crossproof.store.access import require_network
from crossproof.store.transfer.addresses import without_secrets

_REPOSITORY = "crossproof"
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")
_PROBE = Confinement(memory=256 << 20, processes=32, workers=0)
# The script's arguments are the packages to add. An image that lacks nothing needs no network.
_INSTALL = """\
python3 -c 'import ctypes, json' 2>/dev/null || set -- python3 ca-certificates "$@"
[ $# = 0 ] && exit
if command -v apt-get >/dev/null; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
  apt-get clean
  rm -rf /var/lib/apt/lists/*
elif manager=$(command -v dnf || command -v microdnf || command -v yum); then
  "$manager" install -y "$@"
  "$manager" clean all
else
  echo "The image has no apt-get, dnf or yum with which to install $*"
  exit 1
fi
"""


@dataclass(frozen=True)
class DockerImage:
    base: str
    id: str
    system: SystemInfo


class Images:
    def __init__(self, engine: DockerEngine, folder: Path, progress: Progress) -> None:
        """`folder` keeps what is known of each image."""
        self._engine = engine
        self._folder = folder
        self._progress = progress

    def ensure(self, base: str, packages: Sequence[str]) -> DockerImage:
        install = ["/bin/sh", "-ec", _INSTALL, "install", *sorted(set(packages))]
        base_id = self._find(base) or self._pull(base)
        dockerfile = f"FROM {base_id}\nUSER 0\nRUN {json.dumps(install)}\n".encode()
        digest = hashlib.sha256(dockerfile).hexdigest()[:16]
        tag = f"{_REPOSITORY}:{digest}"
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / f"{digest}.lock"):
            image_id = self._find(tag) or self._build(base, dockerfile, tag)
            return DockerImage(base, image_id, self._system_of(base, image_id))

    def _find(self, name: str) -> str | None:
        with explained(f"Cannot look for the image {name}", "Check its name."):
            try:
                return str(self._engine.client.images.get(name).id)
            except NotFound:
                return None

    def _pull(self, name: str) -> str:
        problem = f"The image {name} is not on this machine, and cannot be pulled"
        remedy = (
            f"Check its name, try `docker pull {shlex.quote(name)}`, or name another with "
            "CROSSPROOF_DOCKER_BASE, docker.base or the target's docker_image."
        )
        require_network(f"Pulling the image {name}")
        self._progress.note(f"Pulling {name}")
        with explained(problem, remedy):
            repository, tag = parse_repository_tag(name)
            events = self._engine.api.pull(repository, tag or "latest", stream=True, decode=True)
            said = _last_lines(events)
        if found := self._find(name):
            return found
        raise EnvironmentFailure(f"{problem}:{said}", remedy)

    def _build(self, base: str, dockerfile: bytes, tag: str) -> str:
        require_network(f"Building an image from {base}")
        self._progress.note(f"Building the image {tag} from {base}")
        proxies = {name: value for name, value in os.environ.items() if name.lower() in _PROXIES}
        problem = f"Cannot build an image from {base}"
        with explained(problem):
            events = self._engine.api.build(
                fileobj=io.BytesIO(dockerfile),
                tag=tag,
                rm=True,
                forcerm=True,
                decode=True,
                network_mode="host",
                # The engine keeps proxies out of an image's history. apt reads lower case alone.
                buildargs={name.lower(): value for name, value in proxies.items()} | proxies,
            )
            said = _last_lines(events)
        if found := self._find(tag):
            return found
        raise EnvironmentFailure(
            f"{problem}:{said}",
            "Check docker.packages, the network, the proxy settings and the image's own mirrors.",
        )

    def _system_of(self, base: str, image_id: str) -> SystemInfo:
        known = self._folder / f"{image_id.rpartition(':')[2]}.json"
        try:
            return SystemInfo.model_validate_json(known.read_bytes())
        except (OSError, ValueError):
            probe = Container(self._engine, image_id, base, _PROBE, View())
        try:
            system = probe.start()
        finally:
            probe.remove()
        with replacing(known) as file:
            file.write(system.model_dump_json().encode())
        return system


def _last_lines(events: Iterable[dict[str, Any]]) -> str:
    """Waits for a pull or a build to end. The engine's own lines would quote our whole script."""
    text = "".join(event.get("stream") or f"{event.get('error', '')}\n" for event in events)
    text = without_secrets(text.replace("\x1b[91m", "").replace("\x1b[0m", ""))
    text = text.partition("The command '/bin/sh")[0]
    own = ("Step ", " --->", "Removing intermediate")
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(own)]
    return "".join(f"\n  {line[:300]}" for line in lines[-8:])
