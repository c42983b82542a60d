"""Sends each step to the container that suits it, which starts when it is first needed."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.docker.confinement import Confinement
from crossproof.docker.container import Container
from crossproof.docker.engine import DockerEngine
from crossproof.docker.images import DockerImage
from crossproof.docker.view import View, named_by, with_neighbours
from crossproof.execute.local import LocalExecutor
from crossproof.execute.sandbox import Sandbox
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Cancelled
from crossproof.store.installation import Installation
from crossproof.store.store import OPEN_FOLDER

_CERTIFICATES = ("SSL_CERT_FILE", "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")


@dataclass(frozen=True)
class _Role:
    image: str
    network: bool
    guest: bool
    """It runs images, which must not see the project, nor change what another step made."""


class DockerExecutor:
    """The executor for `--docker`. It is thread-safe, and `cancel` removes its containers."""

    def __init__(
        self,
        engine: DockerEngine,
        images: Mapping[str, DockerImage],
        confinement: Confinement,
        view: View,
        home: Path,
    ) -> None:
        """`images` is by the name that targets give, and "" is the project's."""
        self._engine = engine
        self._images = images
        self._confinement = confinement
        self._view = view
        self._guest_view = view
        if not confinement.sealed:  # The whole store, as the emulators are fetched late.
            self._guest_view = View(view.writable).with_readable([home / OPEN_FOLDER])
        self._home = home
        self._local = LocalExecutor()
        self._tool_images: dict[Path, str] = {}
        self._looked_at: set[str] = set()
        self._current: dict[_Role, Container | EnvironmentFailure] = {}
        self._containers: list[Container] = []
        self._choosing = threading.Lock()
        self._cancelled = False

    def admit(self, installation: Installation, image: str) -> None:
        """Let steps see an installation, which was made for `image`."""
        named = [str(installation.root), *installation.paths.values()]
        named += [part for value in installation.env.values() for part in value.split(":")]
        with self._choosing:
            self._tool_images[installation.root] = image
            self._view = self._view.with_readable(_absolute(named))
            self._guest_view = self._guest_view.with_readable(_absolute(named))

    def run(self, step: Step) -> Outcome:
        if step.on_host:
            return self._local.run(step)
        step.log_start("in a container: ")
        return self._container_for(step).run(step)

    def cancel(self) -> None:
        self._cancelled = True
        self._local.cancel()
        for container in list(self._containers):
            container.remove()

    def _image_name(self, step: Step) -> str:
        of_tools = filter(None, map(self._tool_images.get, step.tools))
        return step.docker_image or next(of_tools, "")

    def _container_for(self, step: Step) -> Container:
        role = _Role(self._image_name(step), step.network, guest=step.sandbox is not None)
        with self._choosing:
            if step.sandbox:
                view = self._view_for_guest(step.sandbox)
            else:
                view = self._view_to_fetch(step) if step.network else self._view_to_work(step)
            current = self._current.get(role)
            if isinstance(current, EnvironmentFailure):
                raise EnvironmentFailure(current.problem, current.remedy)
            # A container cannot gain a mount. Steps that are still running finish in the old one.
            if current and current.is_running and current.view | view == current.view:
                return current
            if current:
                view |= current.view
            try:
                self._current[role] = started = self._start(role, view)
            except EnvironmentFailure as failure:
                self._current[role] = failure
                raise
            return started

    def _view_to_work(self, step: Step) -> View:
        # What a stranger's bundle puts in a step must not choose a mount.
        if not self._confinement.sealed and (new := set(named_by(step)) - self._looked_at):
            self._looked_at |= new
            folders = {folder for path in new for folder in with_neighbours(path)}
            self._view = self._view.with_readable(folders)
        return self._view

    def _view_for_guest(self, sandbox: Sandbox) -> View:
        if not self._confinement.sealed:
            self._guest_view = self._guest_view.with_readable(sandbox.readable)
        return self._guest_view

    def _view_to_fetch(self, step: Step) -> View:
        self._home.mkdir(parents=True, exist_ok=True)
        # Even in /etc: a proxy's certificate is in the host's bundle, and not in the image's.
        certificates = _absolute(step.env.get(name, "") for name in _CERTIFICATES)
        trusted = frozenset(filter(Path.is_file, certificates))
        view = View(trusted, self._view.writable | {self._home})
        if step.cwd.is_relative_to(self._home):  # The store's own steps need nothing else.
            return view
        # Cargo writes a crate's lock file as it fetches.
        own_folder = View(writable=frozenset({step.cwd}))
        return view.with_readable(self._view_to_work(step).readable) | own_folder

    def _start(self, role: _Role, view: View) -> Container:
        image = self._images[role.image]
        confinement = self._confinement
        if role.network:
            confinement = replace(confinement, network=True, sealed=False)
        elif role.guest:
            confinement = replace(confinement, sealed=True)
        container = Container(self._engine, image.id, image.base, confinement, view)
        self._containers.append(container)
        if self._cancelled:  # Asked after the append, so that `cancel` cannot miss it.
            raise Cancelled
        container.start()
        return container


def _absolute(texts: Iterable[str]) -> list[Path]:
    return [Path(text) for text in texts if text.startswith("/")]
