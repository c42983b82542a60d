"""Says where a program that ran out of time was, from the positions that it wrote down."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crossproof.formats.results import Failure
from crossproof.judge.diagnose.backtrace import Backtrace, backtrace
from crossproof.judge.diagnose.symbols import Symbols, consult, if_stripped
from crossproof.judge.diagnose.unwind import Snapshot
from crossproof.records import Position
from crossproof.tensors.layers import NO_LAYER, Network

_POSITIONS_READ = 12
_ENOUGH_TO_JUDGE = 3


def explain_hang(
    summary: str, positions: Sequence[Position], image: Path, network: Network
) -> Failure:
    lines = [f"The runner {summary}."]
    if not positions:
        lines.append("It reported no position, so where it was is not known.")
        return Failure(status="timeout", message="\n".join(lines))
    # The later half: a program may do much honest work before it sticks.
    recent = positions[len(positions) // 2 :][-_POSITIONS_READ:]

    def look(symbols: Symbols) -> list[Backtrace]:
        snapshots = (Snapshot(each.pc, each.caller, each.sp, dict(each.stack)) for each in recent)
        return [backtrace(symbols, each) for each in snapshots]

    traces = consult(image, look, [Backtrace()])
    traces = [each for each in traces if each.lead and each.lead.is_program] or traces
    functions = {trace.lead.function for trace in traces if trace.lead}
    layers = [each.layer for each in recent]
    advancing = len(set(layers)) > 1 and layers == sorted(layers)
    stuck = len(recent) >= _ENOUGH_TO_JUDGE and len(functions) == 1 and len(set(layers)) == 1
    trace = traces[-1]
    if stuck:
        usual = Counter(each.lead for each in traces if each.lead).most_common(1)[0][0]
        trace = next(each for each in traces if each.lead == usual)
    where = trace.where or f" with the pc at {recent[-1].pc:#x}"
    lines.append(f"It was {'spinning' if stuck else 'last seen'}{where}.")
    lines += if_stripped(image)
    if layers[-1] != NO_LAYER:
        lines.append(f"It was running {network.describe(layers[-1])}.")
    if advancing:
        lines.append(
            "It was still moving from layer to layer, so a longer `timeout` may be enough."
        )
    else:
        lines.append("If that is a long computation and not an endless loop, raise `timeout`.")
    message = "\n".join([*lines, *trace.lines])
    return Failure(status="timeout", message=message, source=trace.source)
