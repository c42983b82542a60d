"""Which of the host's files a container sees. Each has the same path inside as outside."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crossproof.base import locations
from crossproof.docker.credentials import credentials_under, is_credential_name
from crossproof.execute.step import Step

# A mount on one of these would hide the image's own.
_SYSTEM_FOLDER = re.compile(
    r"/|/(bin|dev|etc|lib\w*|proc|run|sbin|sys|var/run)(/.*)?|/var(/lib|/tmp)?"
    r"|/usr(/local)?(/(s?bin|include|lib\w*|share))?|/usr/(include|lib\w*)/[\w-]+-linux-\w+"
)
_REMOVABLE_MEDIA = "/run/media/"
_PATH_ARGUMENT = re.compile(r"(?:-[BILT]|-i[a-z]+|--(?:config|sysroot)=)?(/.+)", re.DOTALL)
_SECRET_VARIABLES = (
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "DOCKER_CERT_PATH",
    "DOCKER_CONFIG",
    "DOCKER_HOST",
    "NETRC",
    "SSH_AUTH_SOCK",
)


@dataclass(frozen=True)
class View:
    readable: frozenset[Path] = frozenset()
    writable: frozenset[Path] = frozenset()

    def __or__(self, other: "View") -> "View":
        writable = self.writable | other.writable
        return View((self.readable | other.readable) - writable, writable)

    def shows(self, path: Path) -> bool:
        for folder in (path, *path.parents):
            if folder in self.readable or folder in self.writable:
                return True
            if _is_private(folder):  # The store, for one, is usually in ~/.cache.
                return False
        return False

    def with_readable(self, paths: Iterable[Path]) -> "View":
        """Also shows those of `paths` that exist, and wherever they link to."""
        view = self
        spellings = {Path(spell(p)) for p in paths for spell in (os.path.abspath, os.path.realpath)}
        for path in sorted(spellings):
            if not view.shows(path) and not is_system_folder(path) and os.path.exists(path):  # noqa: PTH110
                view = View(view.readable | {path}, self.writable)
        return view

    def hidden(self) -> list[Path]:
        """The usual homes of credentials, where a mount would show them."""
        mounts = self.readable | self.writable
        secrets = [*Path.home().glob(".*")]
        # These are large, and hold only what crossproof fetched.
        fetched = {locations.home() / name for name in ("toolchains", "licensed", "crates")}
        passed_over = {*fetched, *secrets, *mounts}
        for mount in self.readable:
            if fetched.isdisjoint((mount, *mount.parents)):
                secrets += credentials_under(mount, passed_over)
        named = filter(None, map(os.environ.get, _SECRET_VARIABLES))
        secrets += [Path(each.removeprefix("unix://")) for each in named]
        real = {each.resolve() for each in secrets if os.path.exists(each)}  # noqa: PTH110
        sources = {mount: mount.resolve() for mount in mounts}
        found = {
            mount / secret.relative_to(source)
            for mount, source in sources.items()
            for secret in real
            if source in secret.parents
        }
        return sorted(path for path in found - mounts if self.shows(path.parent))


def _is_private(path: Path) -> bool:
    return is_credential_name(path.name) or (
        path.name.startswith(".") and path.parent.resolve() == Path.home().resolve()
    )


def is_system_folder(path: Path) -> bool:
    text = str(path)
    return bool(_SYSTEM_FOLDER.fullmatch(text)) and not text.startswith(_REMOVABLE_MEDIA)


def named_by(step: Step) -> Iterator[str]:
    """The files and folders that a step says it reads."""
    yield from map(str, (step.cwd, *step.tools, *(step.inputs or ())))
    for argument in step.argv[1:]:
        if match := _PATH_ARGUMENT.fullmatch(argument):
            yield match[1]


def with_neighbours(path: str | Path) -> list[Path]:
    """A folder, or else the folder of a file, since a source includes the headers beside it."""
    spellings = (Path(path), Path(os.path.realpath(path)))
    return [
        each.parent if os.path.isfile(each) and not _is_private(each.parent) else each  # noqa: PTH113
        for each in spellings
    ]
