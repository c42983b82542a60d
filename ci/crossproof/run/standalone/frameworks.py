"""Reads what GoogleTest and Unity print: a result for each test, and their own totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from crossproof.base.wording import at_most, counted, indented
from crossproof.formats.results import ReportedTest, SourceLine
from crossproof.judge.diagnose.places import tidy_path

_LONGEST_LINE = 1000
_LINES_KEPT = 40
_FAILURES_SHOWN = 5
_LINES_SHOWN = 8

# A test may leave a line unfinished, and a logger may put a prefix before each.
_GOOGLE_MARK = re.compile(r"\[ *(RUN|OK|FAILED|SKIPPED|PASSED|={10}) *\] (.*)")
_GOOGLE_NAME = re.compile(r"([^\s,]+\.[^\s,]+)(?:, where .*)?(?: \(\d+ ms\))?")
_GOOGLE_PLACE = re.compile(r"(.+):(\d{1,9}): (?:Failure|Skipped)")
_GOOGLE_COUNT = re.compile(r"(\d{1,9}) tests?\.")
_UNITY_TEST = re.compile(r":(\d{1,9}):([^:]*):(PASS|FAIL|IGNORE)\b:? ?(.*)")
_UNITY_FIXTURE = re.compile(r"(?:IGNORE_)?TEST\(\w+, \w+\)")
_UNITY_TOTALS = re.compile(r"\b(\d{1,9}) Tests (\d{1,9}) Failures (\d{1,9}) Ignored")
_STATUSES = {"OK": "pass", "PASS": "pass", "SKIPPED": "skip", "IGNORE": "skip"}


@dataclass
class Suite:
    """What one framework said."""

    framework: str
    tests: list[ReportedTest] = field(default_factory=list)
    passed: int = 0
    """By its totals, since a brief printout names only the failures."""
    ignored: int = 0
    has_failed: bool = False
    is_finished: bool = False
    running: str = ""
    """The test that had begun, and not ended, where the printout stops."""

    @property
    def failures(self) -> list[ReportedTest]:
        return [each for each in self.tests if each.status == "fail"]

    def describe_failures(self) -> list[str]:
        if not (failures := self.failures):
            return []
        lines = [f"{len(failures):,} of {counted(self.total, 'test')} failed."]
        for test in failures[:_FAILURES_SHOWN]:
            lines += [test.name, *indented(at_most(_LINES_SHOWN, test.message.splitlines()))]
        if rest := [test.name for test in failures[_FAILURES_SHOWN:]]:
            lines.append(f"Also: {', '.join(at_most(20, rest))}.")
        return lines

    @property
    def total(self) -> int:
        others = sum(each.status != "pass" for each in self.tests)
        return max(len(self.tests), self.passed + max(others, len(self.failures) + self.ignored))


def read_suite(console: str) -> Suite | None:
    def lines() -> Iterator[str]:  # There may be millions.
        return (line[0].rstrip()[-_LONGEST_LINE:] for line in re.finditer(".+", console))

    suites = filter(None, (_googletest(lines()), _unity(lines())))
    return max(suites, key=lambda suite: suite.has_failed, default=None)


def _googletest(lines: Iterable[str]) -> Suite | None:
    suite, said, is_begun = Suite("GoogleTest"), list[str](), False
    for line in lines:
        if not (mark := _GOOGLE_MARK.search(line)):
            said += [line] if line and len(said) < _LINES_KEPT else []
            continue
        word, rest = mark.groups()
        named = _GOOGLE_NAME.fullmatch(rest)
        suite.has_failed |= word == "FAILED"
        if word.startswith("="):
            is_begun, suite.is_finished = True, " ran." in rest
        elif word == "RUN":
            suite.running, suite.is_finished = rest, False
        elif word == "PASSED":
            suite.passed += int(count[1]) if (count := _GOOGLE_COUNT.fullmatch(rest)) else 0
        elif named and not suite.is_finished:  # After the totals, it lists the failures again.
            suite.tests.append(_google_result(named[1], word, said))
            suite.running = ""
        said = []
    return suite if is_begun else None


def _google_result(name: str, word: str, said: Sequence[str]) -> ReportedTest:
    if word == "OK":
        return ReportedTest(name=name, status="pass")
    places = ((index, _GOOGLE_PLACE.fullmatch(line)) for index, line in enumerate(said))
    start, place = next((each for each in places if each[1]), (0, None))
    return ReportedTest(
        name=name,
        status=_STATUSES.get(word, "fail"),
        message="\n".join(line.removeprefix("./") for line in said[start:]),
        source=place and SourceLine(file=tidy_path(place[1]), line=int(place[2])),
    )


def _unity(lines: Iterable[str]) -> Suite | None:
    suite, is_begun = Suite("Unity"), False
    for line in lines:
        if totals := _UNITY_TOTALS.search(line):
            tests, failures, ignored = map(int, totals.groups())
            suite.passed += max(tests - failures - ignored, 0)
            suite.ignored += ignored
            suite.has_failed |= failures > 0
            is_begun = suite.is_finished = True
        elif test := _unity_result(line):
            suite.tests.append(test)
            suite.has_failed |= test.status == "fail"
            is_begun, suite.is_finished = True, False
    return suite if is_begun else None


def _unity_result(line: str) -> ReportedTest | None:
    """A verbose fixture puts a test's name first, and nothing but PASS after one that passes."""
    fixture = _UNITY_FIXTURE.match(line)
    if found := _UNITY_TEST.search(line):
        before = line[fixture.end() if fixture else 0 : found.start()]
        file = before.strip().rpartition(" ")[2]
        if _UNITY_FIXTURE.match(found[2]):  # A quiet fixture has printed a mark for each test.
            file = file.lstrip(".!").removeprefix("/") if file.startswith((".", "!")) else file
        file = tidy_path(file)
        name, status = found[2] or (fixture[0] if fixture else ""), _STATUSES.get(found[3], "fail")
        if status == "pass":
            return ReportedTest(name=name, status=status)
        source = SourceLine(file=file, line=int(found[1]))
        message = f"{file}:{source.line}: {found[4]}".removesuffix(": ")
        return ReportedTest(name=name, status=status, message=message, source=source)
    if fixture and fixture[0].startswith("IGNORE"):
        return ReportedTest(name=fixture[0].removeprefix("IGNORE_"), status="skip")
    if fixture and re.search(r" PASS(?: \(\d+ ms\))?$", line):
        return ReportedTest(name=fixture[0], status="pass")
    return None
