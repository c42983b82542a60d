import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossproof.config.project import Tolerance
from crossproof.judge.compare import compare, compare_tensor, wrong_positions, wrong_values
from crossproof.tensors.spec import DTYPE_CODES, OutputSpec, numpy_dtype

NAN, INF = float("nan"), float("inf")


def difference(actual, expected, dtype="float32", step=None, **tolerance):
    arrays = (np.array(each, numpy_dtype(dtype)) for each in (actual, expected))
    return compare_tensor(*arrays, Tolerance(**tolerance), step)[0]


def test_a_scalar_has_a_position():
    assert "[0] is 1, expected 2" in difference(1, 2, "int32")


@st.composite
def any_tensor(draw):
    dtype = numpy_dtype(draw(st.sampled_from(sorted(DTYPE_CODES))))
    size = draw(st.integers(1, 12)) * dtype.itemsize
    data = draw(st.binary(min_size=size, max_size=size))
    return np.frombuffer(bytes(b & 1 for b in data) if dtype == np.bool_ else data, dtype)


@given(any_tensor())
def test_any_bytes_agree_with_themselves(tensor):
    assert compare_tensor(tensor, tensor.copy(), Tolerance(rtol=0, atol=0), None) == ("", 0)


@given(any_tensor(), st.data())
def test_one_element_left_unwritten_fails_under_a_loose_tolerance(tensor, data):
    index = data.draw(st.integers(0, tensor.size - 1))
    actual = tensor.copy()
    actual[index] = wrong_values(tensor)[index]
    step = None if tensor.dtype == np.bool_ else 1
    text, _ = compare_tensor(actual, tensor, Tolerance(rtol=1e9, atol=1e30, steps=9), step)
    assert text.startswith(f"1 of {tensor.size} elements differ")
    assert "never written" in text


@st.composite
def near_pair(draw):
    """A tensor, and a copy with some bits changed, so that errors come in every size."""
    expected = draw(any_tensor())
    changed = bytearray(expected.tobytes())
    for bit in draw(st.lists(st.integers(0, 8 * len(changed) - 1), max_size=4)):
        changed[bit // 8] ^= 1 << bit % 8
    return np.frombuffer(bytes(changed), expected.dtype), expected


def exact_values(tensor):
    plain = tensor.view(np.uint8) if tensor.dtype == np.bool_ else tensor
    return [(float if "float" in tensor.dtype.name else int)(each) for each in plain]


def within(got, wanted, rtol, atol, steps):
    """The documented rule, in exact arithmetic. None where rounding may decide."""
    if isinstance(wanted, int):
        return abs(got - wanted) <= steps
    if not (math.isfinite(got) and math.isfinite(wanted)):
        return got == wanted or (math.isnan(got) and math.isnan(wanted))
    error = abs(Fraction(got) - Fraction(wanted))
    allowed = Fraction(atol) + Fraction(rtol) * abs(Fraction(wanted))
    return None if error and abs(error - allowed) * 2**50 < error else error <= allowed


@settings(max_examples=400)
@given(
    near_pair(), st.sampled_from([0, 1e-6, 1e-2, 1]), st.sampled_from([0, 1e-5]), st.integers(0, 2)
)
def test_each_element_is_judged_as_exact_arithmetic_would(pair, rtol, atol, steps):
    step = 1 if "int" in pair[0].dtype.name else None
    tolerance = Tolerance(rtol=rtol, atol=atol, steps=steps)
    wrong = set(wrong_positions(*pair, tolerance, step))
    for index, values in enumerate(zip(*map(exact_values, pair), strict=True)):
        assert within(*values, rtol, atol, steps if step else 0) in (None, index not in wrong)
    assert bool(compare_tensor(*pair, tolerance, step)[0]) == bool(wrong)


@given(near_pair())
def test_the_order_in_memory_changes_nothing(pair):
    actual, expected = (np.stack([each, each[::-1]]) for each in pair)
    plain = compare_tensor(actual, expected, Tolerance(), None)
    assert compare_tensor(np.asfortranarray(actual), expected, Tolerance(), None) == plain


@pytest.mark.parametrize(
    ("actual", "expected", "agree"),
    [
        (1.00009, 1, True),
        (1.0002, 1, False),
        (9e-6, 0, True),
        (2e-5, 0, False),
        (-0.0, 0.0, True),
        (NAN, NAN, True),
        (NAN, 1, False),
        (1, NAN, False),
        (INF, INF, True),
        (-INF, INF, False),
        (3e38, INF, False),
        (INF, 3e38, False),
        (NAN, INF, False),
    ],
)
def test_default_float32_rule(actual, expected, agree):
    assert (difference([actual], [expected]) == "") is agree


def test_nan_counts_by_position():
    assert difference([NAN, 1], [1, NAN]).startswith("2 of 2")


@pytest.mark.parametrize(
    ("dtype", "actual", "expected"),
    [("int64", 2**62 + 1, 2**62), ("int64", -(2**63), 2**63 - 1), ("uint64", 2**64 - 1, 2**64 - 2)],
)
def test_wide_integers_are_exact_whatever_the_float_tolerance(dtype, actual, expected):
    assert "integers must be equal" in difference([actual], [expected], dtype, rtol=1, atol=9)


def test_steps_do_not_wrap_round():
    assert difference([127, -127], [126, -128], "int8", step=1, steps=1) == ""
    assert "off by 255" in difference([-128], [127], "int8", step=1, steps=1)
    assert "off by 2" in difference([5], [3], "int8", step=1, steps=1)


def test_steps_leave_an_output_that_is_not_quantised_exact():
    assert difference([4], [3], "int64", step=None, steps=1)


def test_steps_on_a_dequantised_output_are_in_units_of_its_scale():
    scale = np.float32(0.0123)
    assert difference([101 * scale], [100 * scale], step=float(scale), steps=1) == ""
    assert difference([102 * scale], [100 * scale], step=float(scale), steps=1)
    assert difference([101 * scale], [100 * scale], step=float(scale))


def test_a_bool_that_is_neither_0_nor_1_is_wrong():
    actual = np.frombuffer(b"\x02", np.bool_)
    assert "is 2, expected 1" in compare_tensor(actual, np.array([True]), Tolerance(), None)[0]


def test_the_message_counts_the_wrong_elements_and_leads_with_the_worst():
    text = difference([[1, 2.5], [9, 4]], [[1, 2], [3, 4]])
    assert text.splitlines() == [
        "2 of 4 elements differ (rtol 0.0001, atol 1e-05). The worst:",
        "  [1, 0] is 9.0, expected 3.0, off by 6",
        "  [0, 1] is 2.5, expected 2.0, off by 0.5",
    ]


@pytest.mark.parametrize(
    "actual",
    [np.ones((1, 2), np.float16), np.ones(2, ml_dtypes.bfloat16), np.ones((), np.float16)],
)
def test_equal_values_in_another_shape_or_type_differ(actual):
    text, _ = compare_tensor(actual, np.ones(2, np.float16), Tolerance(), None)
    assert "the reference's is float16[2]" in text


def test_a_missing_output_differs():
    spec, one = OutputSpec(dtype="int8", shape=()), np.ones((), np.int8)
    assert "gave 1 outputs" in compare([one], [one, one], [spec, spec], Tolerance()).differences[0]
