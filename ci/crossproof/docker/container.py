"""One container, from its start to its removal."""

import contextlib
import dataclasses
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from docker.errors import APIError

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.schema import format_size
from crossproof.docker.channel import Channel, Closed, Receiver, Reply, SystemInfo
from crossproof.docker.confinement import LABEL, Confinement, container_options
from crossproof.docker.engine import FAILURES, DockerEngine, explained
from crossproof.docker.program import OLDEST_PYTHON, packed_server
from crossproof.docker.view import View
from crossproof.execute.local import BASE_ENVIRONMENT
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Cancelled

_SHARING_REMEDY = (
    "The engine must see this machine's files at the same paths. With Docker Desktop or Colima, "
    "share the project, --out and CROSSPROOF_HOME with it. A remote engine cannot be used."
)
_BEING_REMOVED = 409
_ABANDONED_SECONDS = 3600


class Container:
    """A thread-safe container. Whoever makes one calls `remove`, even if `start` fails."""

    def __init__(
        self, engine: DockerEngine, image: str, shown: str, confinement: Confinement, view: View
    ) -> None:
        """`shown` is the name by which the user knows the image."""
        self._engine = engine
        self._image = image
        self._shown = shown
        self._confinement = confinement
        self._name = f"crossproof-{secrets.token_hex(6)}"
        self._channel: Channel | None = None
        self._changing = threading.Lock()
        self._removed = False
        self.view = view

    @property
    def is_running(self) -> bool:
        return self._channel is not None and not self._channel.closed

    def start(self) -> SystemInfo:
        # In a thread that no Ctrl-C reaches: the engine would go on with an abandoned request.
        with self._changing, ThreadPoolExecutor(1) as aside:
            if self._removed:
                raise Cancelled
            channel = aside.submit(self._launch).result()
        channel.send(packed_server())
        with _witnesses(self.view) as expected:
            settings = {"umask": _umask(), "workers": self._confinement.workers}
            try:
                reply = channel.ask({**settings, "expected": expected})
            except Closed as closed:
                needed = ".".join(map(str, OLDEST_PYTHON))
                remedy = (
                    f"Check that the image has python3, {needed} or later, for any user, "
                    "and that the engine can run its architecture."
                )
                raise self._ended("as it started", closed, remedy) from None
        if reply.unseen:
            folder = Path(reply.unseen[0]).parent
            raise EnvironmentFailure(f"The container does not see {folder}.", _SHARING_REMEDY)
        assert reply.system is not None
        return reply.system

    def _launch(self) -> Channel:
        api, problem = self._engine.api, f"Cannot start a container of {self._shown}"
        options = container_options(self._engine, self._confinement, self.view)
        with explained(problem, _SHARING_REMEDY):
            api.create_container(self._image, name=self._name, **options)
        with explained(problem):
            streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            self._channel = Channel(api.attach_socket(self._name, streams))
            api.start(self._name)
        return self._channel

    def run(self, step: Step) -> Outcome:
        assert self._channel is not None
        for stale in step.outputs:
            stale.unlink(missing_ok=True)
        request = {
            "argv": list(step.argv),
            "cwd": str(step.cwd),
            "env": {
                **BASE_ENVIRONMENT,
                **step.env,
                **({"HOME": "/tmp"} if "HOME" in step.env else {}),
            },
            "limits": dataclasses.asdict(step.limits),
            "copy": self._confinement.sealed,
            "watch": step.sandbox is not None,
            "thorough": step.sandbox is not None and step.sandbox.thorough,
            "outputs": list(map(str, step.outputs)),
        }
        try:
            reply = self._channel.ask(request, _writer_of_outputs(step))
        except Closed as closed:
            remedy = "If nobody stopped it, it may have run out of memory: raise docker.memory."
            raise self._ended(f"while it ran {Path(step.argv[0]).name}", closed, remedy) from None
        if reply.error:
            raise EnvironmentFailure(
                f"Cannot start {step.argv[0]} in a container of {self._shown}: {reply.error}.",
                "Have a recipe or docker.packages install it, or list its folder in docker.mounts.",
            )
        output = reply.output + self._limits_met(reply)
        return Outcome(step, reply.ending, reply.status, output, requests=reply.requests)

    def remove(self) -> None:
        """Returns once it is gone, and every process in it."""
        api = self._engine.api
        with self._changing, contextlib.suppress(*FAILURES):
            self._removed = True
            try:
                api.remove_container(self._name, v=True, force=True)
            except APIError as error:
                if error.status_code == _BEING_REMOVED:
                    api.wait(self._name, condition="removed")
            finally:
                if self._channel:
                    self._channel.close()

    def _ended(self, when: str, closed: Closed, remedy: str) -> BaseException:
        if self._removed:
            return Cancelled()
        said = "".join(f"\n  {line}" for line in str(closed).splitlines()[-8:])
        return EnvironmentFailure(f"The container of {self._shown} ended {when}.{said}", remedy)

    def _limits_met(self, reply: Reply) -> str:
        limits = {
            "memory": f"{format_size(self._confinement.memory)} of memory",
            "processes": f"{self._confinement.processes} processes",
        }
        return "".join(
            f"\nThe container reached its limit of {limits[key]}, which docker.{key} sets.\n"
            for key in reply.met
        )


def remove_abandoned(engine: DockerEngine) -> None:
    """A run that is killed between making a container and starting it leaves that one behind."""
    with contextlib.suppress(*FAILURES):
        for each in engine.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if time.time() - each["Created"] > _ABANDONED_SECONDS:
                engine.api.remove_container(each["Id"], v=True)


def _writer_of_outputs(step: Step) -> Receiver:
    """The container chooses the bytes, but never a path, a mode or a kind of file."""

    def write(index: int, data: bytes) -> None:
        with step.outputs[index].open("ab") as file:
            if step.limits.file_bytes is None or file.tell() < step.limits.file_bytes:
                file.write(data)

    return write


@contextlib.contextmanager
def _witnesses(view: View) -> Iterator[list[str]]:
    """A new file in each writable folder. An engine elsewhere would mount some other folder."""
    with contextlib.ExitStack() as files:
        yield [
            files.enter_context(tempfile.NamedTemporaryFile(prefix=".seen-", dir=folder)).name
            for folder in view.writable
            # An empty one is not yet ours to put anything in. A shipped crate may be read-only.
            if any(folder.iterdir()) and os.access(folder, os.W_OK)
        ]


@cache
def _umask() -> int:
    mask = os.umask(0o022)
    os.umask(mask)
    return mask
