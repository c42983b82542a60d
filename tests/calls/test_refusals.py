"""An argument that the prototype does not take is refused, with the prototype."""

import re

import numpy as np
import pytest

from crossproof.testing import BuildFailed, CallFailed
from tests.calls.targets import on

pytestmark = on("thumbv6m")
X, Y = np.zeros(4, np.int16), np.zeros(4, np.int32)
FROZEN = np.frombuffer(bytes(16), np.int32)


@pytest.mark.parametrize(
    ("function", "arguments", "kind", "said"),
    [
        ("scale", (Y, Y, 4, 1), TypeError, "`x` has dtype int32, and const int16_t * needs int16"),
        ("scale", (X.astype(">i2"), Y, 4, 1), TypeError, "`x` has dtype >i2"),
        ("scale", (X.astype("u2"), Y, 4, 1), TypeError, "`x` has dtype uint16"),
        ("scale", (X, Y, 4), TypeError, "It takes 4 arguments, and was given 3"),
        ("scale", (X, Y, -1, 1), OverflowError, "`n` is -1, and size_t holds 0 to 4,294,967,295"),
        ("scale", (X, Y, 4, 2**31), OverflowError, "`gain` is 2,147,483,648"),
        ("scale", (X, Y, 4.0, 1), TypeError, "`n` is 4.0, and size_t needs an integer"),
        ("scale", (X, Y, Y, 1), TypeError, "`n` is an array of int32"),
        ("scale", (X, Y, None, 1), TypeError, "`n` is None"),
        ("scale", (0, Y, 4, 1), TypeError, "`x` is 0, and const int16_t * needs an array"),
        ("scale", (X[::2], Y, 2, 1), ValueError, "`x` is not contiguous"),
        ("scale", ([40000], Y, 1, 1), OverflowError, "`x[0]` is 40,000"),
        ("halve", (1e39,), OverflowError, "too large for float"),
        ("halve", ("1",), TypeError, "`a` is '1', and float needs a number"),
        ("negate", (2,), OverflowError, "holds 0 to 1"),
        ("apply", ({"ofset": 1}, Y, Y), TypeError, "Did you mean 'offset'?"),
        ("apply", ({"mode": "COPY"}, Y, Y), ValueError, "MODE_COPY, MODE_NEGATE"),
        ("apply", ({"mode": 256}, Y, Y), OverflowError, "enum mode holds 0 to 255"),
        ("apply", ({"bias": X}, Y, Y), TypeError, "`p.bias` has dtype int16"),
        ("apply", ({"dims": [1]}, Y, Y), ValueError, "`p.dims` has 1 element, and is int16_t [2]"),
        ("apply", ({"clamp": 3}, Y, Y), TypeError, "`p.clamp` is 3, and limits needs a dict"),
        ("apply", (Y, Y, Y), TypeError, "needs a dict or a structured array"),
        ("amplify", (np.zeros(1, [("gain", "f8")]), 1), TypeError, "gain` has dtype float64"),
        ("toggle", ({"level": 16},), OverflowError, "int : 5 holds -16 to 15"),
        ("trace", (np.zeros(4, np.float32),), ValueError, "its rows have 3 each"),
        ("sizes", (np.zeros(1, np.uint64),), TypeError, "a list suits all"),
        ("through", (abs, 1), TypeError, "needs one of the library's functions"),
        ("logged", ("a",), TypeError, "variable number of arguments"),
    ],
)
def test_a_wrong_argument(kernels, function, arguments, kind, said):
    with pytest.raises(kind, match=re.escape(said)) as refused:
        kernels[function](*arguments)
    assert re.search(rf"\nThe prototype is: .*\b{function}\(", str(refused.value))


def test_the_prototype_is_as_it_was_written_and_a_refusal_keeps_the_state(kernels):
    assert repr(kernels.scale) == "<int scale(const int16_t *x, int32_t *y, size_t n, int gain)>"
    assert repr(kernels.through) == "<int through(int (*f)(int), int a)>"
    assert repr(kernels.sum_rows) == "<int sum_rows(const int32_t *const *rows, int count)>"
    kernels.accumulate(3)
    with pytest.raises(TypeError, match="`b` is no parameter"):
        kernels.accumulate(b=1)
    with pytest.raises(TypeError, match=re.escape("is const limits *, and not const int16_t *")):
        kernels.previous(kernels.int8_limits)
    assert kernels.accumulate(0).value == 3


def test_a_call_is_not_taken_for_its_value(kernels):
    for use in (bool, lambda call: call != 0):
        with pytest.raises(TypeError, match="its `value`"):
            use(kernels.twice(0))


def test_what_cannot_be_written_back_is_never_dropped(kernels):
    assert kernels.scale(X, FROZEN, 0, 1).value == 0
    for unwritable in (FROZEN, (0, 0)):
        with pytest.raises(CallFailed, match="It wrote to `y`, which"):
            kernels.scale(X + 1, unwritable, 1, 1)
    with pytest.raises(CallFailed, match="packed or specially aligned struct by value"):
        kernels.length_by_value({"length": 1})


def test_a_name_that_is_not_there(kernels):
    with pytest.raises(AttributeError, match=r"no `scael`\. Did you mean 'scale'\?"):
        _ = kernels.scael
    with pytest.raises(AttributeError, match=r'`hidden` is static.*expose=\["hidden"\]'):
        _ = kernels.hidden
    assert "scale" in dir(kernels)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"sources": "sources/kernel.c"}, "Did you mean 'kernels.c'?"),
        ({"sources": []}, "no sources"),
        ({"sources": "conftest.py"}, "not a file that is compiled"),
        ({"sources": "sources/faulty.c", "include_dirs": "nowhere"}, "does not exist"),
        ({"sources": "sources/faulty.c", "defines": ["A B"]}, "cannot name a macro"),
        ({"sources": "sources/faulty.c", "timeout": -1}, "timeout"),
        ({"sources": "sources/faulty.c", "expose": "a, b"}, "which is no name"),
    ],
)
def test_a_wrong_argument_of_build(crossproof_target, arguments, said):
    with pytest.raises(BuildFailed, match=re.escape(said)):
        crossproof_target.build(**arguments)
