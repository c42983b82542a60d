"""The sentences that every format shares. Each format escapes them in its own way."""

from collections import Counter
from collections.abc import Iterable

from crossproof.base.errors import ExitStatus
from crossproof.base.wording import at_most, counted
from crossproof.formats.results import Result, Results

_NAMES_SHOWN = 3
_CASE_NOTES_SHOWN = 12


def verdict(results: Results) -> str:
    return "PASSED" if results.exit_status is ExitStatus.PASSED else "FAILED"


def totals(results: Results) -> str:
    numbers = Counter(result.status for result in results.results)
    partial = sum(result.status == "pass" and bool(result.partial) for result in results.results)
    remarks = {"pass": f" ({partial:,} partial)" if partial else ""}
    breakdown = ", ".join(
        f"{number:,} {status}{remarks.get(status, '')}" for status, number in numbers.most_common()
    )
    text = f"{counted(len(results.results), 'case')}{': ' if numbers else ''}{breakdown}."
    return f"{text} Nothing was tested." if nothing_ran(results) else text


def nothing_ran(results: Results) -> bool:
    return all(result.status == "skip" for result in results.results)


def grouped(results: Iterable[Result]) -> list[list[Result]]:
    """One cause is told once, however many cases it fails."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.status, result.message), []).append(result)
    return list(groups.values())


def stand_in_label(result: Result) -> str:
    """Empty, or a remark to put after the case's name."""
    if result.stand_in_for:
        return f" (stand-in {' and '.join(result.stand_in_for)})"
    return " (stand-in)" if result.stand_in else ""


def warnings(results: Iterable[Result]) -> list[str]:
    inputs: dict[tuple[str, str], dict[str, None]] = {}
    for result in results:
        for warning in result.warnings:
            inputs.setdefault((result.name, warning), {})[result.inputs] = None
    return [f"{name} ({', '.join(sets)}): {warning}" for (name, warning), sets in inputs.items()]


def waivers(result: Result) -> list[str]:
    return [f"The check `{each.check}` is waived: {each.reason}" for each in result.waived]


def notes(results: Results) -> list[str]:
    lines = []
    # A replay may take only some of a bundle's cases.
    used = {*results.targets, *(each.runner for each in results.results)}
    for target, record in results.targets.items():
        stand_ins = record.stand_in_notes.items()
        lines += [f"{name} is a stand-in: {note}" for name, note in stand_ins if name in used]
        if record.toolchain_reason:
            lines.append(
                f"{target} used its {record.toolchain} toolchain: {record.toolchain_reason}."
            )
    for group in grouped(each for each in results.results if each.status == "skip"):
        lines.append(f"{counted(len(group), 'case')} skipped: {group[0].message}")
    waived = (f"{each.name}: {text}" for each in results.results for text in waivers(each))
    return list(dict.fromkeys([*lines, *_baseline_notes(results), *waived, *_case_notes(results)]))


def _case_notes(results: Results) -> list[str]:
    """A note that many models share is told once."""
    names: dict[str, dict[str, None]] = {}
    for result in results.results:
        for note in result.notes:
            names.setdefault(note, {})[result.name] = None
    lines = [f"{', '.join(at_most(_NAMES_SHOWN, [*each]))}: {note}" for note, each in names.items()]
    return at_most(_CASE_NOTES_SHOWN, lines)


def _baseline_notes(results: Results) -> list[str]:
    if results.baseline is None:
        return []
    measured = [each for each in results.results if each.metrics.measured]
    compared = Counter(each.target for each in measured if each.baseline)
    limits = ", ".join(f"{name} {limit:g}%" for name, limit in results.baseline.max_growth.items())
    lines = [
        f"Compared {compared.total():,} of {counted(len(measured), 'measured case')} with "
        f"{results.baseline.source}. Growth allowed: {limits or 'any'}."
    ]
    return lines + [
        f"The baseline has none of these cases for {target} with its {toolchain} toolchain, "
        "so growth there is not checked."
        for target, toolchain in dict.fromkeys((each.target, each.toolchain) for each in measured)
        if not compared[target]
    ]
