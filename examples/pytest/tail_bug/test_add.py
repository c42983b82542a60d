"""This test fails: Hypothesis finds the bug in add.c, and shrinks it to three elements."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

int8 = st.integers(-128, 127)


@given(pairs=st.lists(st.tuples(int8, int8), max_size=70))
def test_add(crossproof_target, pairs):
    n = len(pairs)
    a, b = np.array(pairs, np.int8).reshape(n, 2).T.copy()
    total = np.empty(n, np.int8)
    crossproof_target.build("add.c").add(a, b, total, n)
    np.testing.assert_array_equal(total, np.clip(a.astype(int) + b, -128, 127))
