"""Says why two runs of one program, whose output buffers began with different bytes, disagree."""

from collections.abc import Sequence

import numpy as np

from crossproof.formats.results import Failure
from crossproof.judge.compare import bits_of, output_label, position_text, wrong_values
from crossproof.records import Stream
from crossproof.tensors.spec import Array, OutputSpec


def explain_unsteady(
    first: Stream, second: Stream, specs: Sequence[OutputSpec], *, is_repeatable: bool
) -> Failure:
    """The second run's buffers held the `wrong_values` of the first's outputs.

    `is_repeatable` is whether the same fill gives the same outputs. The program is then at fault
    beyond doubt, and the failure names the check that has shown so.
    """
    call, index, one, other = next(
        (call, index, one, other)
        for call, pair in enumerate(zip(first.calls, second.calls, strict=False))
        for index, (one, other) in enumerate(zip(*pair, strict=False))
        if one.tobytes() != other.tobytes()
    )
    output = f"Output {output_label(index, specs[index]) if index < len(specs) else index}"
    if not is_repeatable:
        message = f"{output} differs between two runs. It must give the same answer each time."
        return Failure(status="error", message=message)
    changed = np.flatnonzero(bits_of(one) != bits_of(other))
    when = f" in call {call + 1}" if call else ""
    if (bits_of(other)[changed] == bits_of(wrong_values(one))[changed]).all():
        message = f"{output}: {_which(changed, one)} never written{when}."
        is_tail = changed[0] and changed[0] + changed.size == one.size
        hint = "\nCheck the loop's remainder." if is_tail else ""
        return Failure(status="mismatch", message=message + hint, checks=("outputs",))
    message = (
        f"Fault: a read of memory that was never set. {output}: {_which(changed, one)} read before "
        f"being written{when}.\n"
        "An output buffer does not start as zeros. Set it before adding to it."
    )
    return Failure(status="fault", message=message, checks=("outputs",))


def _which(positions: Array, tensor: Array) -> str:
    first = position_text(tensor, positions[0])
    is_tail = positions[0] and positions[0] + positions.size == tensor.size
    if positions.size == 1:
        return f"the last element, [{first}], was" if is_tail else f"element [{first}] was"
    if is_tail:
        return f"the last {positions.size:,} elements, from [{first}] on, were"
    return f"{positions.size:,} of {tensor.size:,} elements, the first of them [{first}], were"
