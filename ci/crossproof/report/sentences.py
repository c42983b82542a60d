"""The sentences that every format shares. Each format escapes them in its own way."""

from collections import Counter
from collections.abc import Iterable

from crossproof.base.errors import ExitStatus
from crossproof.base.wording import at_most, counted
from crossproof.formats.profile import Branch, joined_branches
from crossproof.formats.results import Result, Results
from crossproof.report import coverage

_NAMES_SHOWN = 3
_CASE_NOTES_SHOWN = 12
_FILES_SHOWN = 6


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
    lines += [*_uncompiled(results), *coverage.summary(results)]
    return list(dict.fromkeys([*lines, *_baseline_notes(results), *waived, *_case_notes(results)]))


def _uncompiled(results: Results) -> list[str]:
    """A line for each file. What lies inside a branch that is named is not named again."""
    by_file: dict[str, list[Branch]] = {}
    for branch in joined_branches(b for each in results.targets.values() for b in each.branches):
        named = by_file.get(branch.file)
        if not (branch.is_compiled or (named and branch.last <= named[-1].last)):
            by_file.setdefault(branch.file, []).append(branch)

    def place(branch: Branch) -> str:
        is_one = branch.first == branch.last
        span = f"line {branch.first}" if is_one else f"lines {branch.first} to {branch.last}"
        return f"{span} ({branch.condition})"

    lines = [
        f"{file}: not compiled by any target in this run, and so not tested: "
        f"{', '.join(at_most(_NAMES_SHOWN, [*map(place, branches)]))}."
        for file, branches in list(by_file.items())[:_FILES_SHOWN]
    ]
    if (more := len(by_file) - _FILES_SHOWN) > 0:
        lines.append(f"results.json has such lines of {counted(more, 'more file')}, in `branches`.")
    return lines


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
    if results.baseline.is_missing:
        return [
            "There is no baseline with earlier results for these cases, so growth is not checked."
        ]
    measured = [each for each in results.results if each.metrics.measured]
    compared = Counter(each.target for each in measured if each.baseline)
    has_cycles = any("cycles" in each.metrics.measured for each in measured)
    allowed = results.baseline.max_growth.items()
    limits = ", ".join(
        f"{name} {most:g}%" for name, most in allowed if name != "cycles" or has_cycles
    )
    lines = [
        f"Compared {compared.total():,} of {counted(len(measured), 'measured case')} with "
        f"{results.baseline.source}. Growth allowed: {limits or 'any'}."
    ]
    lines += (
        f"The baseline for {target} is from another toolchain: {difference}. Its figures are "
        "shown, and growth there is not held against this change."
        for target, difference in results.baseline.other_toolchains.items()
    )
    return lines + [
        f"The baseline has none of these cases for {target} with its {toolchain} toolchain, "
        "so growth there is not checked."
        for target, toolchain in dict.fromkeys((each.target, each.toolchain) for each in measured)
        if not compared[target]
    ]
