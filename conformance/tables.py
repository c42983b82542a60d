"""The Markdown tables of docs/reference/conformance.md, from a run's results."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from conformance.known import TARGETS, Known
from crossproof.formats.results import Result

_COLUMNS = ("Pass", "Refused", "Wrong", "Known on this target only", "Unexpected")
_CAVEATS = {
    "the C is fixed to the shape": "An input sets a shape, and the C is fixed to the declared one",
    "built from ONNX's definition": "An operator is built from ONNX's definition of it",
}


def surprises(results: Iterable[Result], known: Known) -> dict[str, str]:
    """What is amiss with each case that neither passed nor failed as listed, by its id."""
    found = {}
    for result in results:
        if result.status == "xfail":
            cause = known.cause_on(result.name, result.target)
            if not cause.explains(result.message):
                found[result.id] = f"fails for another cause than the listed one: {result.message}"
        elif result.status != "pass":
            found[result.id] = f"{result.status}: {result.message}"
    return found


def target_table(results: Sequence[Result], known: Known) -> str:
    unexpected = surprises(results, known)

    def column(result: Result) -> str:
        if result.id in unexpected:
            return "Unexpected"
        if result.status == "pass":
            return "Pass"
        cause = known.cause_on(result.name, result.target)
        if "host" not in cause.targets:
            return "Known on this target only"
        return "Refused" if cause.status in ("build-error", "error") else "Wrong"

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for result in sorted(results, key=lambda each: TARGETS.index(each.target)):
        label = f"`{result.target}`{' (stand-in)' * result.stand_in}"
        counts[label][column(result)] += 1
    rows = (
        [label, f"{count.total():,}", *(f"{count[name]:,}" for name in _COLUMNS)]
        for label, count in counts.items()
    )
    return _table(["Target", "Tests", *_COLUMNS], rows)


def caveat_table(results: Sequence[Result]) -> str:
    """How many tests passed with each warning that narrows what a pass shows."""
    passed = [result for result in results if result.status == "pass"]
    rows = []
    for words, meaning in _CAVEATS.items():
        tests = {each.name for each in passed if any(words in text for text in each.warnings)}
        rows.append([str(len(tests)), meaning])
    return _table(["Tests", "Pass with a warning that"], rows)


def cause_table(tests: set[str], known: Known) -> str:
    """The causes that are listed for any of `tests`."""
    rows = (
        [
            str(count),
            f"`{cause.status}`",
            "all" if cause.targets == TARGETS else ", ".join(f"`{t}`" for t in cause.targets),
            cause.lies_with,
            cause.reason,
        ]
        for cause in known.causes
        if (count := len(tests.intersection(cause.tests)))
    )
    return _table(["Tests", "Status", "On", "Lies with", "Cause"], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
