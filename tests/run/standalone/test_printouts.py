"""Reading printed numbers, and what they can and cannot prove."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from crossproof.config import patterns
from crossproof.config.project import Tolerance
from crossproof.config.standalone import ConsoleRules
from crossproof.run.standalone.comparison import compare_printed, whole_or_error
from crossproof.run.standalone.numbers import Unreadable, read_numbers
from crossproof.run.standalone.printout import Printed, read_outputs
from crossproof.tensors.spec import OutputSpec

EXACT = Tolerance(rtol=0, atol=0)
USUAL = Tolerance()


def read(text, *sizes, dtype="float32", outputs=("^y: (.*)",), **rules):
    specs = [OutputSpec(dtype=dtype, shape=(size,)) for size in sizes]
    return read_outputs(patterns.Searcher(text), ConsoleRules(outputs=outputs, **rules), specs)


def judge(numbers, expected, tolerance=USUAL, dtype="float32", size=None, **rules):
    """`expected` is values, or what a reference printed."""
    size = size or len(expected)
    if isinstance(expected, str):
        wanted = read(f"y: {expected}", size, dtype=dtype, **rules)
    else:
        wanted = [Printed.exactly(np.array(expected, dtype))]
    got = read(f"y: {numbers}", size, dtype=dtype, **rules)
    return compare_printed(got, wanted, [OutputSpec(dtype=dtype, shape=(size,))], [tolerance])


@given(
    st.data(),
    st.sampled_from(["float16", "float32", "float64"]),
    st.sampled_from(["%f", "%.0f", "%.2f", "%g", "%.3g", "%.9g", "%.15g", "%.17g", "%e", "%.1e"]),
    st.booleans(),
)
def test_rounding_never_causes_a_mismatch(data, dtype, form, declared):
    values = data.draw(st.lists(st.floats(width=int(dtype[5:])), min_size=1, max_size=5))
    text = " ".join(form % each for each in values)
    verdict = judge(text, values, EXACT, dtype, float_format=form if declared else None)
    assert verdict.status != "mismatch", verdict.message


@given(
    st.floats(-1000, 1000, width=32),
    st.floats(1.5, 1000),
    st.sampled_from(["%f", "%.0f", "%.2f", "%.4f", "%g", "%.3g", "%.1e"]),
    st.booleans(),
)
def test_rounding_never_makes_a_wrong_value_a_full_pass(value, excess, form, both_printed):
    wrong = value + excess * (1e-5 + 1e-4 * abs(value))
    verdict = judge(form % wrong, form % value if both_printed else [value], size=1)
    assert verdict.status != "pass"


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1, max_size=5))
def test_enough_digits_are_a_full_pass(values):
    for form, tolerance in (("%.9g", EXACT), ("%f", USUAL), ("%g", USUAL)):
        text = " ".join(form % each for each in values)
        verdict = judge(text, values, tolerance, float_format=form)
        assert (verdict.status, verdict.partial) == ("pass", None), (text, verdict)


@pytest.mark.parametrize("value", [1.005e302, 1.795e308, -1.7976931348623157e308])
def test_the_largest_doubles_are_read_as_finite(value):
    assert judge(f"{value:.2e}", [value], EXACT, "float64").status != "mismatch"
    assert judge(f"{value:.2e}", [value * np.inf], EXACT, "float64").status == "mismatch"


def test_few_digits_check_only_what_they_can():
    verdict = judge("0.12 500.00", [0.123, 500.001])
    assert (verdict.status, verdict.partial.coarse, verdict.partial.unprinted) == ("pass", 1, 0)
    assert "1 of 2 elements" in verdict.warnings[0] and "0.008" in verdict.warnings[0]
    assert judge("0.12 500.00", [0.126, 500.001]).status == "mismatch"
    assert "Nothing could be checked" in judge("0.12", [0.123]).message
    assert judge("0.12", [0.123], Tolerance(atol=0.01)).status == "pass"


def test_a_whole_check_refuses_digits_that_could_hide_an_error():
    verdict = whole_or_error(judge("0.12 500.00", [0.123, 500.001]))
    assert verdict.status == "error"
    assert "Print more digits" in verdict.message and "`partial: true`" in verdict.message
    assert whole_or_error(judge("0.123000 500.00", [0.123, 500.001])).status == "pass"


def test_dropped_zeros_and_truncation_are_declared():
    assert judge("1 2", [1.3, 2]).status == "error"
    assert judge("1 2", [1.3, 2], float_format="%g").status == "mismatch"
    assert judge("1 2", [1, 2], float_format="%g").status == "pass"
    cut = ("0.12 -0.12", [0.129, -0.129], Tolerance(atol=0.01))
    assert judge(*cut, truncates=True).partial is None
    assert judge(*cut[:2]).status == "mismatch"
    assert judge(*cut[:2], truncates=True).status == "error"


def test_special_values():
    assert judge("-nan INF 0x1.8p+1", [np.nan, np.inf, 3], EXACT).status == "pass"
    assert judge("nan 1.000000", [0, 1]).status == "mismatch"
    assert judge("0.000000 1.000000", [np.nan, 1]).status == "mismatch"
    assert "all NaN" in judge("nan", [np.nan]).message
    assert judge("1.016", [1.015625], EXACT, "bfloat16").status == "pass"
    assert read_numbers(["1.016"], "bfloat16", ConsoleRules()).dtype == ml_dtypes.bfloat16
    big = 2**63 - 1
    assert judge(f"{big} 0x10 3.0", [big, 16, 3], dtype="int64").status == "pass"
    assert judge(f"{big - 1}", [big], dtype="int64").status == "mismatch"
    assert judge("true 0", [True, False], dtype="bool").status == "pass"


def test_an_ellipsis_stands_for_the_middle():
    verdict = judge("[0, 1, ..., 8, 9]", range(10), dtype="int32")
    assert (verdict.status, verdict.partial.unprinted) == ("pass", 6)
    verdict = judge("[0, 1, ..., 8, 7]", range(10), dtype="int32")
    assert verdict.status == "mismatch" and "[9] is 7, expected 9" in verdict.message
    assert judge("...", range(10), dtype="int32").status == "error"


def test_a_target_prints_all_that_its_host_build_did():
    verdict = judge("1", "1 2", dtype="int8", size=5, partial=True)
    assert verdict.status == "error" and "lacks 1 element" in verdict.message


def test_outputs_and_elements_are_placed_by_their_numbers():
    pattern = r"^out(?P<output>\d)\[(?P<index>\d+)\]=(\S+)"
    text = "out1[1]=7\nout0[0]=5\nout1[0]=6\n"
    first, second = read(text, 1, 2, dtype="int8", outputs=[pattern])
    assert (first.values.tolist(), second.values.tolist()) == ([5], [6, 7])
    for extra, words in [("out1[1]=7", "3 numbers for 2"), ("out2[0]=1", "an output 2")]:
        with pytest.raises(Unreadable, match=words):
            read(text + extra, 1, 2, dtype="int8", outputs=[pattern])
    for wrong, words in [("out0[1]=1\nout0[1]=1", "twice"), ("out0[2]=1", "past the end")]:
        with pytest.raises(Unreadable, match=words):
            read(wrong, 2, dtype="int8", outputs=[pattern], partial=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("PASSED", "Nothing that it printed matches"),
        ("y: 1 2", "2 of 3 elements"),
        ("y: 1 2 3 4", "4 numbers for 3"),
        ("y: 1 two 3", "'two' is not a number"),
        ("y: 1 2 300", "not a value of int8"),
        ("y: 1 2 2.5", "not a value of int8"),
        ("y: 1 ... 2 ...", "several"),
    ],
)
def test_a_printout_that_does_not_fit_is_refused(text, words):
    with pytest.raises(Unreadable, match=words):
        read(text, 3, dtype="int8")


@pytest.mark.parametrize(
    "rules",
    [
        {"require": ".*"},
        {"require": "(?=ok)ok"},
        {"forbid": "(?:x{999}){999}"},
        {"forbid": ".{900}"},
        {"outputs": "y: .*"},
        {"outputs": "(a)(b)"},
        {"test_pattern": r"(\d+) tests"},
        {"min_tests": 0},
        {"float_format": "%d"},
        {"float_format": ""},
    ],
)
def test_unsound_rules_are_refused(rules):
    with pytest.raises(ValidationError):
        ConsoleRules(**rules)


def test_no_pattern_can_hang(monkeypatch):
    text = "a" * 1_000_000
    assert not list(patterns.Searcher(text).lines("(?:a+)+b"))
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.2)
    with pytest.raises(patterns.TooSlow):  # Each of a million matches reads to the end.
        list(patterns.Searcher(text).groups("a.*b|a"))


def logged(*lines):
    """As ExecuTorch's ET_LOG prints them."""
    return "".join(
        f"I 00:00:0{index % 10}.00{index * 37} executorch:runner.cpp:{line}] {text}\n"
        for index, (line, text) in enumerate(lines)
    )


HEADER = {"outputs": (), "output_header": r"elements of output (?P<output>\d+)"}


def test_a_column_of_numbers_under_each_header():
    text = logged(
        (190, "Loaded 2"),
        (225, "First 2 elements of output 1:"),
        (227, "  -0.500000"),
        (227, "  nan \n"),
        (225, "First 1 elements of output 0:"),
        (227, "  12.250000"),
        (231, "Cycles: 12"),
        (227, "  3.000000"),
    )
    first, second = read(text, 1, 2, **HEADER)
    assert first.values.tolist() == [12.25]
    np.testing.assert_array_equal(second.values, [-0.5, np.nan])


def test_a_partial_column_is_read_as_far_as_it_goes():
    rules = {"outputs": (), "output_header": r"\s*output (?P<output>\d):\s*", "partial": True}
    text = "output 0:\n" + "".join(f"  y[{i:2}] = {i}\n" for i in range(12))
    first, second = read(f"{text}output 1:\n  7\n", 20, 1, **rules)
    assert first.values[first.known].tolist() == list(range(12)) and second.values[0] == 7
    with pytest.raises(Unreadable, match="no header for it"):
        read(text, 20, 1, **rules)


def test_headers_with_no_number_come_in_order():
    first, second = read("out:\n1\n2\nout:\n3\ndone\n", 2, 1, outputs=(), output_header="^out:")
    assert (first.values.tolist(), second.values.tolist()) == ([1, 2], [3])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1\n2\n", "in `output_header`"),
        ("elements of output 0\n1\n", "1 of 2 elements"),
        ("elements of output 0\n1\noops\n2\n", "'oops' is not a number"),
        ("elements of output 0\n1\n2\n3\n", "3 numbers for 2"),
        ("elements of output 1\n1\n2\n", "an output 1"),
    ],
)
def test_a_column_that_does_not_fit_is_refused(text, words):
    with pytest.raises(Unreadable, match=words):
        read(text, 2, **HEADER)
