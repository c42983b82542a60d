"""What one run of one image is given: a folder of files, and arguments."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crossproof import records
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Signature
from crossproof.tensors.state import StatePairs

IMAGE = "./runner.elf"
REQUESTS = "requests.bin"
MAX_FILE_BYTES = 2 << 30
MAX_EXTRA_RESULT_BYTES = 64 << 20
# As in runners/harness/standalone/main.c.
_ARGUMENTS, _STANDALONE_OUTPUTS = "crossproof-arguments.bin", "crossproof-run.bin"


@dataclass(frozen=True)
class HarnessOptions:
    """Each is the runner's flag of the same name, and is passed only if it is set."""

    alignments: tuple[int, ...] = ()
    state: tuple[int, ...] = ()
    max_instructions: int | None = None
    traced_calls: int | None = None
    repeats: int | None = None
    read_only: int | None = None
    inspect: bool = False
    unguarded: bool = False

    @property
    def flags(self) -> list[str]:
        values = {
            name: ",".join(map(str, each)) or None if isinstance(each, tuple) else each
            for name, each in vars(self).items()
        }
        given = {
            name: each for name, each in values.items() if each is not None and each is not False
        }
        return [f"--{name}" if each is True else f"--{name}={each}" for name, each in given.items()]


def state_option(pairs: StatePairs) -> tuple[int, ...]:
    return tuple(number for pair in pairs for number in pair)


def alignments_of(signature: Signature) -> tuple[int, ...]:
    wanted = tuple(each.alignment or 0 for each in (*signature.inputs, *signature.outputs))
    return wanted if any(wanted) else ()


@dataclass(frozen=True)
class Invocation:
    """One run of one image, and all that it is given."""

    label: str
    """What `--verbose` calls it."""
    image: Path
    entry: int
    inputs: Path | None
    model: Path | None
    timeout: float
    """For each call."""
    calls: int = 1
    prefill: Sequence[records.Call] | None = None
    """What the output buffers hold as each call starts."""
    fresh: bool = False
    """Whether to run it even if there is a shortcut."""
    libraries: Mapping[str, Path] = field(default_factory=dict)
    """Shared libraries, by the name that the image asks for."""
    trace: bool = False
    options: HarnessOptions = HarnessOptions()
    network: Callable[[], Network] = Network
    """Gives the layers' names, which only a failure needs."""
    arguments: Sequence[str] | None = None
    """Only for a standalone program, which takes these in place of inputs."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """What it may open, by the path at which it finds each."""
    project: Path | None = None
    """For a reference: the folder in which a file that is not among `files` may be."""
    requests: bytes | None = None
    """Only for a library, which takes these in place of inputs."""

    def with_options(self, **changes: Any) -> "Invocation":
        return replace(self, options=replace(self.options, **changes))

    @property
    def is_standalone(self) -> bool:
        return self.arguments is not None


@dataclass(frozen=True)
class CaseFolder:
    """The files that a guest finds as it starts. Each mapping is by the name in the folder."""

    linked: Mapping[str, Path]
    """Code. A file that one thread has just written cannot be executed by another."""
    copied: Mapping[str, Path]
    written: Mapping[str, bytes]
    arguments: Sequence[str]
    result: str
    """The file that the runner writes."""
    project: Path | None
    """As in Invocation."""
    max_result_bytes: int = MAX_FILE_BYTES

    def fill(self, folder: Path) -> None:
        for name, file in self.linked.items():
            (folder / name).symlink_to(file)
        for name, file in self.copied.items():
            if "/" in name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)
        for name, content in self.written.items():
            (folder / name).write_bytes(content)


def case_folder(invocation: Invocation) -> CaseFolder:
    linked = {IMAGE: invocation.image, **invocation.libraries}
    if invocation.arguments is not None:
        words = "".join(f"{each}\0" for each in ("runner", *invocation.arguments)).encode()
        files, project = invocation.files, invocation.project
        return CaseFolder(linked, files, {_ARGUMENTS: words}, (), _STANDALONE_OUTPUTS, project)
    if invocation.requests is not None:
        flags = (f"--inputs={REQUESTS}", "--outputs=outputs.bin")
        asked = {REQUESTS: invocation.requests}
        return CaseFolder(linked, invocation.files, asked, flags, "outputs.bin", invocation.project)
    assert invocation.inputs is not None
    taken = {name.partition("/")[0] for name in invocation.files}
    # A model's own file keeps its name. The prefix is one that no such file may have.
    inputs, outputs, filler, model = (
        f"crossproof-{name}" if name in taken else name
        for name in ("inputs.bin", "outputs.bin", "prefill.bin", "model.bin")
    )
    copied, written = {**invocation.files, inputs: invocation.inputs}, {}
    arguments = [f"--inputs={inputs}", f"--outputs={outputs}"]
    most = MAX_FILE_BYTES
    if invocation.prefill is not None:
        written[filler] = records.encode_calls(invocation.prefill)
        if not invocation.trace:
            most = len(written[filler]) + MAX_EXTRA_RESULT_BYTES
        arguments.append(f"--prefill={filler}")
    if invocation.model:
        copied[model] = invocation.model
        arguments.append(f"--model_path={model}")
    if invocation.trace:
        arguments.append("--trace")
    arguments += invocation.options.flags
    return CaseFolder(linked, copied, written, arguments, outputs, invocation.project, most)
