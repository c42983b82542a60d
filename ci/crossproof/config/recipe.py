"""The schema of a toolchain recipe: what to fetch, what to keep of it, and how to use it."""

import platform
import re
import sys
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crossproof.base.schema import Many, Name, Schema, Sha256, Size
from crossproof.config.launcher import Launcher

STORE_SCHEME = "store:"
PRIVATE_SCHEMES = (STORE_SCHEME, "s3://")
URL_SCHEMES = ("https://", "http://")
DEFAULT_MAX_UNPACKED = 16 << 30


def _stays_inside(path: str) -> str:
    if not path or path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"'{path}' must be a relative path with no '..' in it")
    return path.rstrip("/")


def _as_sha256(written: Any) -> Any:
    """PowerShell prints capitals, and GitHub a prefix."""
    return written.lower().removeprefix("sha256:") if isinstance(written, str) else written


Glob = Annotated[str, AfterValidator(_stays_inside)]
"""A path inside the prefix. It may use `*`, `?`, `[...]`, `**` and `{a,b}`."""

_TypedSha256 = Annotated[Sha256, BeforeValidator(_as_sha256)]
_PathName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]*$")]
_FileName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
_DebianName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]+$")]


class InnerArchive(Schema):
    """An archive among a package's files, as a source package has."""

    archive: Glob
    """The archive among its files."""
    members: Annotated[Many[Glob], Field(min_length=1)]
    """Globs of what to take from that, to the top of the prefix."""


class AptSource(Schema):
    """Packages of this machine's distribution, with their dependencies except glibc."""

    type: Literal["apt"]
    """The kind of source."""
    packages: Annotated[Many[_DebianName], Field(min_length=1)]
    """Names with no versions, since distributions delete old ones."""
    without: Many[str] = ()
    """Patterns of dependencies to leave out, with whatever only they need. `"*"` is all."""
    fallback_release: _DebianName | None = None
    """The Debian release to take all from, with the same mirror and keys, if this machine's lacks
    one.
    """
    unpack: InnerArchive | None = None
    """For a source package."""


class CondaSource(Schema):
    """Packages of a conda channel, built for this machine."""

    type: Literal["conda"]
    """The kind of source."""
    packages: Annotated[Many[str], Field(min_length=1)]
    """Match specs, such as `cmake ==3.31.6` or `cmake[sha256=HASH]`."""
    channel: Name = "conda-forge"
    """A name. The machine's conda configuration says where it is."""
    dependencies: bool | tuple[str, ...] = True
    """Whether to unpack their dependencies, or patterns of those to unpack."""


class Wheel(Schema):
    tag: Annotated[str, Field(pattern=r"^([a-z]{2}\d+\.)*[a-z]{2}\d+-[\w.]+-[\w.]+$")]
    """The end of its file name, such as `py3-none-any`. It need not suit this Python."""
    sha256: _TypedSha256
    """Its checksum."""


class PypiSource(Schema):
    """One wheel, unpacked, with none of its dependencies."""

    type: Literal["pypi"]
    """The kind of source."""
    package: Name
    """Its name. None of its code runs."""
    version: Annotated[str, Field(pattern=r"^[0-9][A-Za-z0-9.!+_-]*$")]
    """One release."""
    wheels: Annotated[dict[str, Wheel | tuple[Wheel, ...]], Field(min_length=1)]
    """By architecture, as `uname -m` spells it, or `any`. From a list, this Python's is taken."""
    architecture: str | None = None
    """Whose wheel to take. This machine's by default."""

    @property
    def python(self) -> str | None:
        """The tag of the Python that is running, if that chooses the wheel."""
        has_list = any(isinstance(each, tuple) for each in self.wheels.values())
        return f"cp{sys.version_info.major}{sys.version_info.minor}" if has_list else None


def _known_scheme(location: str) -> str:
    scheme = re.match(r"[A-Za-z][\w+]*://", location)
    if not location or (scheme and scheme[0] not in (*PRIVATE_SCHEMES, *URL_SCHEMES)):
        raise ValueError("should be https://..., s3://BUCKET/KEY, store:KEY or a file's path")
    return location


class Pinned(Schema):
    """One tar or zip file."""

    locations: Annotated[
        Many[Annotated[str, AfterValidator(_known_scheme)]], Field(alias="from", min_length=1)
    ]
    """Places with the same bytes, tried in order: `https://`, `http://`, `s3://BUCKET/KEY`,
    `store:KEY` or a path from the recipe's file. Changing them makes no new install.
    """
    sha256: _TypedSha256
    """`crossproof toolchain pin` prints it."""
    max_unpacked: Size = DEFAULT_MAX_UNPACKED
    """The most that it may unpack to."""


class ArchiveSource(Pinned):
    type: Literal["archive"]
    """The kind of source, if none is given."""
    strip: Annotated[int, Field(ge=0)] = 0
    """How many leading folders to take off each name."""
    into: Glob = "."
    """Where in the prefix to unpack it."""


def _archive_by_default(source: Any) -> Any:
    return {"type": "archive", **source} if isinstance(source, dict) else source


Source = Annotated[
    AptSource | CondaSource | PypiSource | ArchiveSource,
    Field(discriminator="type"),
    BeforeValidator(_archive_by_default),
]


class Xtensa(Schema):
    """Marks a recipe as Cadence's tools for one core. Its `paths` start from `XtensaTools`."""

    core: Name | None = None
    """As in `XTENSA_CORE`."""
    release: Name | None = None
    """The tools' folder, such as `RI-2022.9-linux`. Others are then refused."""
    core_patterns: Many[str] = ()
    """With no `core`, globs that `XTENSA_CORE` must fit, in any case."""


class Trim(Schema):
    """The files to keep. A pattern that matches a folder covers everything in it."""

    keep: Many[Glob] = ("**",)
    """Globs. What these link to, and the libraries that they load, are kept too."""
    drop: Many[Glob] = ()
    """Globs that win over `keep`."""


class Check(Schema):
    """A command that must succeed before an install counts. All share one scratch folder."""

    files: dict[_FileName, str] = Field(default_factory=dict)
    """Text files to write there first."""
    run: Annotated[tuple[str, ...], Field(min_length=1)]
    """The program and its arguments."""


def frozen_key() -> str:
    """This machine's architecture. On a Mac, the toolchains are those of a Linux container."""
    return platform.machine().replace("arm64", "aarch64")


class Recipe(Schema):
    """A [toolchain](toolchains.md) to install in a folder, its prefix. `arguments`, `env` and
    `checks` may use the `paths` by their bare names.
    """

    description: str = ""
    """For people."""
    sources: Many[Source] = ()
    """Unpacked over one another, in order, to make the prefix."""
    trim: Trim = Trim()
    """The files to keep. A folder covers its contents."""
    paths: dict[_PathName, Glob] = Field(default_factory=dict)
    """Names for files and folders. Each glob must match exactly one. `.` is the prefix."""
    isolate: bool = True
    """Whether programs get wrappers, and must find every library except glibc in the prefix."""
    arguments: dict[_PathName, Many[str]] = Field(default_factory=dict)
    """What a program in `paths` is always given first."""
    env: dict[str, str] = Field(default_factory=dict)
    """Its environment variables."""
    checks: Many[Check] = ()
    """Commands that must succeed before an install counts. They run in order, in one scratch
    folder.
    """
    launchers: dict[str, Launcher] = Field(default_factory=dict)
    """By name."""
    licensed: bool | None = None
    """Whether it must stay out of CI caches. By default, whether a source is private."""
    xtensa: Xtensa | None = None
    """Marks it as [Cadence's tools](licensed.md) for one core."""
    frozen: dict[str, Pinned] = Field(default_factory=dict)
    """By architecture, a finished install to take in place of `sources`."""

    @property
    def archives(self) -> list[ArchiveSource]:
        return [source for source in self.sources if isinstance(source, ArchiveSource)]

    @property
    def is_licensed(self) -> bool:
        places = (place for archive in self.archives for place in archive.locations)
        private = any(place.startswith(PRIVATE_SCHEMES) for place in places)
        return self.xtensa is not None or (private if self.licensed is None else self.licensed)

    @property
    def frozen_here(self) -> Pinned | None:
        return self.frozen.get(frozen_key())

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.xtensa and self.isolate:
            raise ValueError("'xtensa' needs 'isolate: false'")
        if self.xtensa and self.sources and not self.xtensa.core:
            raise ValueError("name the core that the sources hold, as in 'xtensa: {core: NAME}'")
        if self.paths and not (self.sources or self.xtensa):
            raise ValueError("'paths' needs 'sources' to look in")
        if unknown := sorted(self.arguments.keys() - self.paths.keys()):
            raise ValueError(f"'arguments' names {', '.join(unknown)}, which 'paths' does not")
        if self.arguments and not self.isolate:
            raise ValueError("'arguments' needs 'isolate: true'")
        return self
