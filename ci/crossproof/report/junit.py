"""JUnit XML: a suite for each target, and a test for each case and each test within one."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crossproof.formats.results import ReportedTest, Result, Results
from crossproof.report import sentences
from crossproof.report.replay_command import replay_command
from crossproof.report.text import one_line, printable

_NOT_RUN = ("skip", "xfail")
_ERRORS = ("error", "build-error")


def render(results: Results, out: Path) -> bytes:
    root = Element("testsuites", name="crossproof")
    suites: dict[str, Element] = {}
    for result in results.results:
        if result.target not in suites:
            suites[result.target] = _suite(root, result.target, results)
        _add_case(suites[result.target], result, results, out)
    # Whatever fails the run must fail a test, or a dashboard would show it green.
    problems = [*results.problems, *["Nothing was tested."] * sentences.nothing_ran(results)]
    if problems:
        suite = SubElement(root, "testsuite", name="crossproof")
        case = SubElement(suite, "testcase", classname="crossproof", name="the run")
        _add_outcome(case, "error", "error", "\n".join(problems))
    for element in (root, *root):
        _add_totals(element)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _suite(root: Element, target: str, results: Results) -> Element:
    record = results.targets.get(target)
    label = " (stand-in)" if record and record.stand_in_for else ""
    suite = SubElement(root, "testsuite", name=one_line(target) + label)
    if record:
        notes = {f"stand_in.{name}": note for name, note in record.stand_in_notes.items()}
        _add_properties(suite, {"toolchain": record.toolchain, **notes})
    return suite


def _add_case(suite: Element, result: Result, results: Results, out: Path) -> None:
    group = f"{result.target}.{result.toolchain}.{result.runner}{sentences.stand_in_label(result)}"
    group += " (partial check)" if result.partial else ""
    case = SubElement(suite, "testcase", classname=one_line(group), name=one_line(result.id))
    if source := result.details and result.details.source:
        case.attrib |= {"file": one_line(source.file), "line": str(source.line)}
    elif result.model:
        case.set("file", one_line(result.model))
    facts = {
        "status": result.status,
        "stand_in_for": ",".join(result.stand_in_for) or None,
        "max_abs_error": result.max_abs_error,
        "partial": "true" if result.partial else None,
        "tests": result.tests,
        "checks": ",".join(result.checks) or None,
        **result.metrics.measured,
    }
    _add_properties(case, {name: str(fact) for name, fact in facts.items() if fact is not None})
    if result.failed:
        tag = "error" if result.status in _ERRORS else "failure"
        log = [f"Log: {result.log}"] if result.log else []
        command = f"$ {replay_command(results, result, out)}"
        _add_outcome(case, tag, result.status, "\n".join([result.message, *log, command]))
    elif result.status in _NOT_RUN:
        _add_outcome(case, "skipped", result.status, result.message)
    remarks = [f"warning: {each}" for each in result.warnings]
    if remarks := [*remarks, *sentences.waivers(result), *result.notes]:
        SubElement(case, "system-out").text = printable("\n".join(remarks))
    for test in result.test_results:
        _add_test(suite, f"{group}.{result.name}", test, counts=result.failed)


def _add_test(suite: Element, group: str, test: ReportedTest, *, counts: bool) -> None:
    """One of a test executable's. A failure `counts` unless its case is known to fail."""
    case = SubElement(suite, "testcase", classname=one_line(group), name=one_line(test.name))
    if test.source:
        case.attrib |= {"file": one_line(test.source.file), "line": str(test.source.line)}
    if test.status != "pass":
        tag = "failure" if test.status == "fail" and counts else "skipped"
        _add_outcome(case, tag, test.status, test.message)


def _add_properties(parent: Element, values: dict[str, str]) -> None:
    properties = SubElement(parent, "properties")
    for name, value in values.items():
        SubElement(properties, "property", name=one_line(name), value=one_line(value))


def _add_outcome(case: Element, tag: str, status: str, text: str) -> None:
    headline = one_line(text.partition("\n")[0] or status)
    SubElement(case, tag, type=one_line(status), message=headline).text = printable(text)


def _add_totals(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
