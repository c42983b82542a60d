"""Moves a workspace's executor and store into containers."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.config.recipe import Recipe
from crossproof.docker.confinement import Confinement
from crossproof.docker.container import remove_abandoned
from crossproof.docker.engine import connect
from crossproof.docker.executor import DockerExecutor
from crossproof.docker.images import DockerImage, Images
from crossproof.docker.scope import Scope
from crossproof.execute.redacting import RedactingExecutor
from crossproof.execute.step import Outcome, Step
from crossproof.store.installation import Installation
from crossproof.store.store import Store
from crossproof.store.system import System
from crossproof.workspace.cache.executor import CachingExecutor
from crossproof.workspace.cache.memo import Cache
from crossproof.workspace.workspace import Workspace


@contextlib.contextmanager
def in_docker(workspace: Workspace, scope: Scope) -> Iterator[Workspace]:
    """However the block ends, no container is left."""
    home, settings, base = locations.home(), scope.settings, scope.base
    engine = connect()
    with contextlib.closing(engine.api):
        remove_abandoned(engine)
        builder = Images(engine, home / "docker", workspace.progress)
        own = sorted({each.docker_image for each in scope.toolchains if each.docker_image})
        images = {"": builder.ensure(base, settings.packages)}
        images |= {name: builder.ensure(name, ()) for name in own}
        memory = settings.memory or engine.memory * 3 // 4
        confinement = Confinement(memory, settings.processes, workspace.jobs, sealed=scope.sealed)
        docker = DockerExecutor(engine, images, confinement, scope.view, home)

        # The image gives every tool its C library, and a mount may bring a header into sight.
        container_digest = repr(({name: each.id for name, each in images.items()}, settings.mounts))
        # One of a stranger's cases could forge the outcome of another, whose key a later run has.
        cache = Cache(home / "cache", 0, enabled=False) if scope.sealed else workspace.cache
        try:
            yield replace(
                workspace,
                cache=cache,
                container_digest=container_digest,
                executor=RedactingExecutor(CachingExecutor(docker, cache, container_digest)),
                store=_DockerStore(home, docker, workspace.progress, images, scope),
            )
        finally:
            docker.cancel()


class _Fetching:
    """Gives the store's steps a network, and the store to write to."""

    def __init__(self, docker: DockerExecutor, image: str) -> None:
        self._docker = docker
        self._image = image

    def run(self, step: Step) -> Outcome:
        return self._docker.run(replace(step, network=True, docker_image=self._image))

    def cancel(self) -> None:
        self._docker.cancel()


class _DockerStore(Store):
    """Installs each recipe for the image that will run it."""

    def __init__(
        self,
        home: Path,
        docker: DockerExecutor,
        progress: Progress,
        images: Mapping[str, DockerImage],
        scope: Scope,
    ) -> None:
        super().__init__(home, _Fetching(docker, ""), progress, _system(images[""]))
        self._stores = {
            name: Store(home, _Fetching(docker, name), progress, _system(image))
            for name, image in images.items()
        }
        self._docker = docker
        self._scope = scope

    def ensure(self, name: str, recipe: Recipe, user: Path | None = None) -> Installation:
        image = self._scope.image_of(name)
        installation = self._stores[image].ensure(name, recipe, user)
        self._docker.admit(installation, image)
        return installation


def _system(image: DockerImage) -> System:
    return System.described_by(image.system.release, image.system.architecture, image.system.glibc)
