"""The files through which crossproof talks to a runner's `prepare` and `reference` commands.

A command gets folders as its arguments. For each, it reads `job.json` and writes `answer.json`.
"""

from typing import Literal

from pydantic import NonNegativeInt

from crossproof.base.schema import Schema
from crossproof.config.project import Model
from crossproof.formats.traces import MAX_CASE_BYTES
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Signature
from crossproof.tensors.state import StatePairs

JOB_FILE = "job.json"
ANSWER_FILE = "answer.json"


class PrepareJob(Schema):
    """Describe a model, and generate whatever code it needs. The same for every target."""

    path: str
    """Absolute."""
    settings: Model


class LayerReference(Schema):
    """What gives a model's intermediate tensors when its reference gives only outputs."""

    by: Literal["host", "command"] = "host"
    """The runner built for the host, or its `reference` command."""
    settings: Model | None = None
    """In place of the model's, for the host build. With no `sources`, those are left out."""
    name: str = ""


class Prepared(Schema):
    """The answer to a PrepareJob."""

    signature: Signature
    sources: tuple[str, ...] = ()
    """Relative to the job's folder."""
    model: str | None = None
    """A file in the job's folder, for the engine to load in place of the model's own."""
    include_dirs: tuple[str, ...] = ()
    """Absolute, or relative to the job's folder."""
    flags: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    """Absolute paths of any other files that the answer depends on."""
    warnings: tuple[str, ...] = ()
    keeps_state: bool = False
    """Whether the model itself carries state from call to call, so that it needs more calls."""
    network: Network = Network()
    """Names for the numbers that the engine gives to layers and to traced tensors."""
    layer_reference: LayerReference = LayerReference()
    traces_uncounted: bool = False
    """Whether the engine traces only inside `crossproof_uncounted`, so that one run can give both
    its layers and its metrics."""
    parameters: tuple[int, ...] = ()
    """For a function behind the pointer `crossproof_function`: which parameter each input is."""


class ReferenceJob(Schema):
    """Read each of `inputs` in the job's folder, and write the matching one of `outputs`.

    All are record streams.
    """

    path: str
    settings: Model
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    traces: tuple[str, ...] = ()
    """Where each run's intermediate tensors may be written, as TRACE records."""
    calls: tuple[int, ...] = ()
    """Each run's place in its case. A model with state is reset before each 0, and only then."""
    trace_bytes: int = MAX_CASE_BYTES
    """Once a case's traces take this much, the rest would be of no use."""
    screened: tuple[str, ...] = ()
    """Those of `outputs` for which `undefined` is wanted."""
    state: StatePairs = ()
    """In each run but a case's first, these inputs are to be those outputs of the run before."""


class Referenced(Schema):
    """The answer to a ReferenceJob."""

    name: str
    """The reference and its version."""
    errors: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """Why there is no file, for each of the job's `outputs` that could not be computed."""
    follows_calls: bool = False
    """Whether it carries a model's state from call to call, as the job's `calls` asks."""
    feeds_state: bool = False
    """Whether it did as the job's `state` asks. If not, it gets a job for each call."""
    undefined: dict[str, str] = {}  # noqa: RUF012
    """Why the model's own rules give no meaning to one that was. `edges` then leaves it out."""
    arena: NonNegativeInt | None = None
    """The bytes of arena that the reference's runtime takes, to show beside the runner's."""
    reads: tuple[str, ...] = ()
    """As in Prepared."""


class Refusal(Schema):
    """The answer to either job when it cannot be done."""

    refused: Literal["bad-input", "unsupported"]
    """`bad-input` is a corrupt file or wrong settings; `unsupported` is a sound model."""
    message: str
