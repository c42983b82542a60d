"""A child process as a value, and what came of it."""

import logging
import shlex
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from crossproof.base.roots import Roots
from crossproof.execute.sandbox import Sandbox
from crossproof.execute.supervisor import Ending

_log = logging.getLogger(__name__)
_NO_ROOTS = Roots()


class Filled(str):
    """An argument that holds a value from `${env.NAME}`, and knows how it reads without."""

    shown: str

    @classmethod
    def of(cls, word: str, shown: str) -> "Filled":
        filled = cls(word)
        filled.shown = shown
        return filled


@dataclass(frozen=True)
class Limits:
    """What a child may use before it is ended."""

    seconds: float = 600
    """Time spent waiting for a core on a busy machine does not count."""
    output_bytes: int = 1 << 20
    """A child that prints more is ended."""
    file_bytes: int | None = None
    """The largest file that the child may write."""
    calls: int = 1
    stream: str = ""
    """For a runner: `seconds` starts afresh with each call that this record stream shows."""


@dataclass(frozen=True)
class Step:
    """A child process to be run, with all that it is given."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to a fixed minimal environment. Nothing is inherited."""
    inputs: Sequence[Path] | None = None
    """Every file that the step reads, except toolchains. None means unknown: it must always run."""
    outputs: Sequence[Path] = ()
    """Removed before the step runs, so that a stale file cannot stand in for a new one."""
    limits: Limits = Limits()
    tools: Mapping[Path, str] = field(default_factory=dict)
    """The folder and digest of each toolchain in use. An empty digest means unknown content."""
    depfile: Path | None = None
    """Where a compiler lists the headers that it read, as further inputs."""
    roots: Roots = _NO_ROOTS
    network: bool = False
    """It fetches something. Under --docker no other step has a network, or writes to the store."""
    on_host: bool = False
    """It needs this machine's own programs, such as our Python, and never runs in a container."""
    docker_image: str = ""
    """The image that its target names for --docker, if any."""
    sandbox: Sandbox | None = None
    """For a step that runs a guest: it is confined, and the files that it asks for are listed."""
    label: str = ""
    """What `--verbose` calls it, if it may be cached."""
    on_output: Callable[[bytes], None] | None = None
    """Hears what it prints as it does, unless it runs in a container. Nothing is hidden yet."""

    @property
    def command(self) -> str:
        """As a log shows it: the same on every machine."""
        return shlex.join(map(self.roots.portable, self._shown_argv))

    def log_start(self, where: str = "") -> None:
        """Show it under `--verbose`, as a shell would take it. Its environment may be secret."""
        if _log.isEnabledFor(logging.DEBUG):
            folder = shlex.quote(self.roots.redacted(str(self.cwd)))
            _log.debug("%s$ cd %s && %s", where, folder, shlex.join(self._shown_argv))

    @property
    def _shown_argv(self) -> list[str]:
        words = (each.shown if isinstance(each, Filled) else each for each in self.argv)
        return [self.roots.redacted(each) for each in words]


@dataclass(frozen=True)
class Outcome:
    """How a step ended, and what it printed."""

    step: Step
    ending: Ending
    status: int
    """The exit status, or minus the signal that ended the child."""
    output: str
    """Standard output and standard error, interleaved."""
    cached: bool = False
    note: str = ""
    """One line for its log about how it was run, if there is anything to say."""
    requests: Sequence[tuple[str, str]] = ()
    """Each path that a step in a sandbox asked for, with its use as in `file_watch`."""

    @property
    def ok(self) -> bool:
        return self.ending is Ending.EXITED and self.status == 0

    @property
    def summary(self) -> str:
        """How the child ended, as a phrase that follows its name."""
        if self.ending is Ending.TIMED_OUT:
            return f"did not finish in {self.step.limits.seconds:g} s"
        if self.ending is Ending.OUTPUT_LIMIT:
            return f"printed more than {self.step.limits.output_bytes:,} bytes and was stopped"
        if self.status < 0:
            return f"was ended by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"

    @property
    def transcript(self) -> str:
        ending = "" if self.ok else f"[{self.summary}]\n"
        ending += f"[{self.note}]\n" if self.note else ""
        output = self.output.rstrip("\n") + "\n" if self.output else ""
        return f"$ {self.step.command}\n{output}{ending}"


class Executor(Protocol):
    """Whatever runs steps: this machine, containers, or a wrapper round either."""

    def run(self, step: Step) -> Outcome:
        """Run a step to its end. Raises EnvironmentFailure if the program cannot be started."""

    def cancel(self) -> None:
        """End every running step, and make `run` raise Cancelled from now on."""
