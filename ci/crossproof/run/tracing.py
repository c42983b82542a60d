"""After a mismatch, runs the same image again with `--trace`, to find the layer at fault."""

from collections.abc import Callable

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import Runnable
from crossproof.formats.results import Details, Failure, Result
from crossproof.judge.diagnose.divergence import Divergence, find_divergence
from crossproof.judge.diagnose.layer_errors import measure
from crossproof.run.ending import Completed
from crossproof.tensors.layers import Network


def find_layer(
    bundle: Bundle,
    work: Runnable,
    network: Network,
    first: Completed,
    run_traced: Callable[[], Completed | Failure],
) -> Divergence:
    if len(network.layers) == 1:
        return Divergence((f"The model has one layer: {network.layers[0]}.",))
    if work.trace is None:
        return Divergence(())
    if work.trace.file is None:
        return Divergence((f"No intermediate tensors were compared: {work.trace.note}",))
    try:
        reference = records.decode(bundle.file(work.trace.file).read_bytes())
    except records.MalformedStream as error:
        return Divergence((f"The reference's intermediate tensors are unreadable: {error}.",))
    traced = run_traced()
    if isinstance(traced, Failure):
        reason = traced.message.partition("\n")[0]
        return Divergence((f"A second run, to trace its layers, failed. {reason}",))
    errors = list(measure(traced.stream.trace, reference, network, work.tolerance))
    if not errors:
        return Divergence((f"It traced no tensor that {work.trace.note} traced too.",))
    finding = find_divergence(errors, network, work.trace.note)
    if records.encode(traced.stream.tensors) == records.encode(first.stream.tensors):
        return finding
    unsteady = (
        "A second run, with tracing on, gave other outputs. That points to uninitialised memory, "
        "or to an access out of bounds."
    )
    return Divergence((*finding.lines, unsteady), finding.blames_a_layer, finding.layers)


def with_finding(result: Result, finding: Divergence) -> Result:
    """The layer comes first, since a report may show only a message's first line."""
    parts = [*finding.lines, result.message]
    if not finding.blames_a_layer:
        parts = [result.message, *finding.lines]
    details = (result.details or Details()).model_copy(update={"layers": finding.layers})
    return result.model_copy(update={"message": "\n".join(parts), "details": details})
