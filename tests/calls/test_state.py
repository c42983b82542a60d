"""State lasts from call to call within a test, and no longer."""

import numpy as np
import pytest
from numpy import empty

from tests.calls.targets import on

pytestmark = on("thumbv6m", "hifi4", "host")


@pytest.fixture(scope="module")
def used_before(kernels):
    assert kernels.accumulate(100).value == 100


@pytest.mark.parametrize("turn", [1, 2])
def test_statics_last_for_one_test(kernels, used_before, turn):
    assert [kernels.accumulate(turn).value for _ in range(3)] == [turn, 2 * turn, 3 * turn]


def test_a_function_may_be_called_reset_and_so_may_the_target(kernels, crossproof_target):
    for reset in (kernels.reset, crossproof_target.reset):
        kernels.accumulate(5)
        reset()
        assert kernels.accumulate(0).value == 0


def test_an_instance_keeps_its_pointers(kernels):
    lines = [({}, np.zeros(2, np.int16)) for _ in range(20)]
    for instance, history in lines:
        kernels.delay_init(instance, history, 2)
    for step in range(1, 5):
        for number, (instance, history) in enumerate(lines):
            assert kernels.delay_step(instance, number * step).value == number * max(step - 2, 0)
            assert number * step in history
    assert lines[3][0]["history"].array is lines[3][1]


def test_an_array_that_the_library_keeps_stays_in_step(kernels):
    counter, frames = np.zeros(1, np.int32), np.ones((700, 8), np.int16)
    kernels.keep(counter)
    for frame in frames:
        kernels.bump(frame)
    assert counter[0] == 700
    counter[0] = -5
    assert kernels.bump(frames[0]).value == -4


def test_a_const_getter_does_not_freeze_what_the_library_keeps(kernels):
    for counter in (np.zeros(1, np.int32), [0]):
        kernels.keep(counter)
        for count in (1, 2, 3):
            kernels.bump([1])
            assert counter[0] == kernels.look(counter).value == count


def test_a_temporary_that_the_library_keeps_stays_where_it_is(kernels):
    kernels.keep(np.array([40], np.int32))
    assert [kernels.bump([1]).value for _ in range(300)][-1] == 340


def test_a_handle_is_good_until_the_reset(kernels, crossproof_target):
    one, other = kernels.counter_new(10).value, kernels.counter_new(20).value
    assert [kernels.counter_next(each).value for each in (one, other, one)] == [11, 21, 12]
    crossproof_target.reset()
    with pytest.raises(ValueError, match="from before the library was reset"):
        kernels.counter_next(one)


def test_a_new_empty_array_never_holds_an_earlier_answer(crossproof_target):
    for make in (lambda: np.empty(5, np.int32), lambda: np.empty_like(np.zeros((1, 5), np.int32))):
        make().fill(7)
        assert 7 not in make()
    empty(5, np.float32).fill(7)
    assert 7 not in empty(5, np.float32)
    assert set(np.empty(2, bool)) == {False, True}
