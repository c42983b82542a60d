"""The sentences that every format shares. Each format escapes them in its own way."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from crossproof.base.errors import ExitStatus
from crossproof.base.wording import at_most, counted
from crossproof.formats.profile import Branch, joined_branches
from crossproof.formats.results import Result, Results
from crossproof.report import coverage, sweeps

_NAMES_SHOWN = 3
_CASE_NOTES_SHOWN = 12
_FILES_SHOWN = 6
_NUMBER = re.compile(r"(?<![\w:])-?(?:0x[0-9a-f]+|\d[\d,.]*(?:e[+-]?\d+)?)")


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
    groups: dict[tuple[str, object], list[Result]] = {}
    for result in results:
        groups.setdefault((result.status, _cause(result)), []).append(result)
    return list(groups.values())


def _cause(result: Result) -> object:
    if result.sweep and result.failed:
        return _cause_in_sweep(result)
    if result.status == "over-budget":  # Each input set and target has its own figures.
        headlines = (line for line in result.message.splitlines() if not line.startswith(" "))
        return result.name, *(_without_numbers(line.partition(":")[0]) for line in headlines)
    return result.message


def _cause_in_sweep(result: Result) -> object:
    """One bug gives each size its own counts, indices and values, and each model its own folder."""
    headline = re.sub(r"work/generated/\S+", "", result.message.partition("\n")[0])
    source = result.details.source if result.details else None
    return sweeps.family(result), _without_numbers(headline), source


def _without_numbers(text: str) -> tuple[str, ...]:
    """Its words, in the singular."""
    return tuple(word.rstrip("s.,:") for word in _NUMBER.sub("", text).split())


def likewise(group: Sequence[Result]) -> str:
    """For failures that are told by the first one's message, what the others are."""
    first = group[0]
    if first.sweep and any(each.name != first.name for each in group):
        which = sweeps.values_of(group)
    elif any(each.message != first.message for each in group):
        which = ", ".join(at_most(_NAMES_SHOWN, [*dict.fromkeys(each.inputs for each in group)]))
    else:
        return ""
    targets = ", ".join(dict.fromkeys(each.target for each in group))
    return f"{len(group):,} cases fail like this, on {targets}, for {which}."


def _models(results: Iterable[Result]) -> list[str]:
    """Their names. A sweep has one, with the values."""
    families: dict[tuple[str, tuple[str, ...]], list[Result]] = {}
    for result in results:
        families.setdefault(sweeps.family(result), []).append(result)
    return [
        f"{name} for {sweeps.values_of(cases)}" if variables else name
        for (name, variables), cases in families.items()
    ]


def stand_in_line(name: str, note: str) -> str:
    return f"{name} is a stand-in: {note}"


def stand_in_label(result: Result) -> str:
    """Empty, or a remark to put after the case's name."""
    if result.stand_in_for:
        return f" (stand-in {' and '.join(result.stand_in_for)})"
    return " (stand-in)" if result.stand_in else ""


def warnings(results: Iterable[Result]) -> list[str]:
    groups: dict[object, list[tuple[Result, str]]] = {}
    for result in results:
        for text in result.warnings:
            key = sweeps.family(result), _without_numbers(text) if result.sweep else text
            groups.setdefault(key, []).append((result, text))
    return [_warning(group) for group in groups.values()]


def _warning(group: Sequence[tuple[Result, str]]) -> str:
    (first, text), cases = group[0], [result for result, _ in group]
    if any(other != text for _, other in group):
        text = f"As for {sweeps.values_of([first])}: {text}"
    return f"{_models(cases)[0]} ({', '.join(dict.fromkeys(c.inputs for c in cases))}): {text}"


def waivers(result: Result) -> list[str]:
    return [f"The check `{each.check}` is waived: {each.reason}" for each in result.waived]


def notes(results: Results) -> list[str]:
    lines = []
    # A replay may take only some of a bundle's cases.
    used = {*results.targets, *(each.runner for each in results.results)}
    for target, record in results.targets.items():
        stand_ins = record.stand_in_notes.items()
        lines += [stand_in_line(name, note) for name, note in stand_ins if name in used]
        if record.toolchain_reason:
            lines.append(
                f"{target} used its {record.toolchain} toolchain: {record.toolchain_reason}."
            )
    for group in grouped(each for each in results.results if each.status == "skip"):
        lines.append(f"{counted(len(group), 'case')} skipped: {group[0].message}")
    waived = (
        f"{sweeps.shared_name(each)}: {text}" for each in results.results for text in waivers(each)
    )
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
    cases: dict[str, list[Result]] = {}
    for result in results.results:
        for note in result.notes:
            cases.setdefault(note, []).append(result)
    lines = [
        f"{', '.join(at_most(_NAMES_SHOWN, _models(each)))}: {note}" for note, each in cases.items()
    ]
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
