"""The schema of the `docker` section, which only `--docker` reads."""

from typing import Annotated

from pydantic import Field

from crossproof.base.schema import Many, Schema, Size

IMAGE_NAME = r"^[A-Za-z0-9][A-Za-z0-9._:/@-]*$"

ImageName = Annotated[str, Field(pattern=IMAGE_NAME)]
_PackageName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.+:_=~-]*$")]


class Docker(Schema):
    base: ImageName = "debian:12-slim"
    packages: Many[_PackageName] = ()
    """Installed in the image that is built from `base`."""
    mounts: Many[str] = ()
    """More files and folders for builds to read."""
    memory: Annotated[Size, Field(ge=64 << 20)] | None = None
    """By default, three quarters of the engine's."""
    processes: Annotated[int, Field(ge=32)] = 4096
    """Threads count too."""
