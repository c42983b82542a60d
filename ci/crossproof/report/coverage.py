"""Line coverage in lcov's format, added up over every case and target."""

from collections import Counter, defaultdict
from pathlib import Path

from crossproof.base.wording import counted
from crossproof.formats.results import Results
from crossproof.formats.results_file import COVERAGE_FILE
from crossproof.report.text import one_line


def is_measured(results: Results) -> bool:
    return any(each.profile and each.profile.functions for each in results.results)


def render(results: Results, out: Path) -> bytes:
    rows = []
    for file, lines in _by_file(results).items():
        rows += ["TN:", f"SF:{one_line(file)}"]
        rows += (f"DA:{line},{runs}" for line, runs in sorted(lines.items()))
        rows += [f"LF:{len(lines)}", f"LH:{len(+lines)}", "end_of_record"]
    return "".join(f"{row}\n" for row in rows).encode()


def summary(results: Results) -> list[str]:
    files = _by_file(results).values()
    found, hit = sum(map(len, files)), sum(len(+lines) for lines in files)
    text = f"{hit:,} of {counted(found, 'line')} of your code ran on a target: see {COVERAGE_FILE}."
    return [text] if found else []


def _by_file(results: Results) -> dict[str, Counter[int]]:
    files: dict[str, Counter[int]] = defaultdict(Counter)
    for profile in filter(None, (each.profile for each in results.results)):
        for file, lines in profile.lines.items():
            files[file].update(lines)
    return dict(sorted(files.items()))
