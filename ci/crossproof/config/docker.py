"""The schema of the `docker` section, which only `--docker` reads."""

from typing import Annotated

from pydantic import Field

from crossproof.base.schema import Many, Schema, Size

IMAGE_NAME = r"^[A-Za-z0-9][A-Za-z0-9._:/@-]*$"

ImageName = Annotated[str, Field(pattern=IMAGE_NAME)]
_PackageName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.+:_=~-]*$")]


class Docker(Schema):
    """The [container](docker.md) that `--docker` uses."""

    base: ImageName = "debian:12-slim"
    """The image to build on. Open toolchains need Debian or Ubuntu. `CROSSPROOF_DOCKER_BASE`
    overrides it.
    """
    packages: Many[_PackageName] = ()
    """More packages to install in it."""
    mounts: Many[str] = ()
    """More files and folders for builds to read."""
    memory: Annotated[Size, Field(ge=64 << 20)] | None = None
    """Its limit, with no swap. By default three quarters of the engine's."""
    processes: Annotated[int, Field(ge=32)] = 4096
    """Its limit, which counts threads too."""
