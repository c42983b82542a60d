"""What a call passes and gives back, on each ABI."""

import numpy as np
import pytest

from tests.calls.targets import on_all

pytestmark = on_all


def int32(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("n", [0, 1, 17, 70_000])
def test_arrays_go_by_pointer_and_are_written_back(kernels, n):
    x, y = np.arange(n).astype(np.int16), np.empty(n, np.int32)
    assert kernels.scale(x, y, n, gain=-3).value == n
    np.testing.assert_array_equal(y, x.astype(np.int32) * -3)


def test_numbers_go_by_value(kernels):
    assert kernels.narrow(-128).value == -128
    assert kernels.wide(np.uint8(255), 2**64 - 1).value == 2**64 - 256
    assert kernels.negate(False).value is True
    assert kernels.halve(3).value == 1.5
    assert np.isnan(kernels.halve(np.float32("nan")).value)
    assert kernels.swapped(1 + 2j).value == 2 + 1j
    assert kernels.nothing().value is None
    given = [-1, 0.5, -(2**40), 0.25, 65535, 1e3, -7, 8.5, 9, -10, 11, 2**33]
    assert kernels.mixed(*given).value == sum(i * each for i, each in enumerate(given, 1))


def test_none_is_null(kernels):
    assert [kernels.is_null(each).value for each in (None, np.zeros(0))] == [1, 0]


def test_a_dict_is_a_struct_with_pointers_in_it(kernels):
    scratch, y = np.zeros(4, np.int8), np.empty(4, np.int32)
    params = {
        "mode": "MODE_NEGATE",
        "offset": 10,
        "clamp": {"min": 0, "max": 100},
        "bias": int32(0, 0, 0, 1000),
        "dims": [2, 2],
        "context": {"buf": scratch, "size": 4},
    }
    call = kernels.apply(params, int32(1, 2, 30, 4), y)
    assert (call.value, repr(call.value), str(call.value)) == (0, "<STATUS_OK: 0>", "0")
    assert (y.tolist(), scratch.tolist()) == ([9, 8, 0, 100], [7] * 4)
    params["context"]["size"] = 3
    assert kernels.apply(params, y, y).value == -2
    del params["bias"], params["context"]  # What is left out is zero, whatever it was before.
    assert kernels.apply(params, int32(1, 2, 3, 4), y).value == 0
    assert y.tolist() == [9, 8, 7, 6]


def test_structs_go_and_come_back_by_value(kernels):
    assert kernels.mirrored({"x": 1, "y": 2}).value == {"x": 2, "y": 1}
    large = kernels.doubled(5, {"tag": 65, "weights": [1, 2, 3], "at": {"y": 4}}, 4).value
    assert large.pop("weights").tolist() == [3, 5, 7]
    assert large == {"tag": 65, "at": {"x": 0, "y": 4}}


def test_packed_structs_bit_fields_and_unions(kernels):
    header = {"kind": 1, "length": 0x01020304}
    assert kernels.length_of(header).value == 0x01020304
    assert header == {"kind": 1, "length": 0x01020305}
    flags = {"level": 15, "rest": 8191, "real": 1.0}
    assert kernels.toggle(flags).value == 0x3F800000
    assert flags == {"on": 1, "level": -15, "rest": 8191, "real": 1.0}


def test_a_structured_array_goes_by_its_fields_names(kernels):
    samples = [np.array([10], np.int16), np.array([20], np.int16)]
    dtype = [("samples", object), ("gain", "f4"), ("id", "u1")]
    channels = np.array([(samples[0], 0.5, 1), (samples[1], 3, 2)], dtype)
    kernels.amplify(channels, 2)
    assert channels["id"].tolist() == [2, 3]
    assert [each[0] for each in samples] == [5, 60]
    assert channels["samples"][0] is samples[0]
    kernels.amplify(channels[1], 1)
    assert channels["id"].tolist() == [2, 4]
    listed = [{"gain": 2, "samples": samples[0]}]
    kernels.amplify(listed, 1)
    assert (listed[0]["id"], samples[0][0]) == (1, 10)


def test_lists_rows_and_text(kernels, crossproof_target):
    assert kernels.sum_rows([int32(1), int32(20), [300]], 3).value == 321
    assert kernels.trace(np.arange(9, dtype=np.float32).reshape(3, 3)).value == 12
    assert kernels.trace([[1, 0, 0], [0, 2, 0], [0, 0, 4]]).value == 7
    assert kernels.total_x(np.array([[1, 9], [2, 9]], np.float32), 2).value == 3
    kernels.sizes(size := [0])
    assert size == [8 if crossproof_target.name == "host" else 4]
    assert [kernels.length(each).value for each in ("zoë", b"ab")] == [4, 2]
    assert kernels.version().value.read() == b"1.2"


def test_slices_keep_their_overlap_and_their_misalignment(kernels):
    bytes_, words = np.zeros(8, np.int8), np.zeros(8, np.int16)
    assert [kernels.address(bytes_[i:]).value % 16 for i in range(4)] == [0, 1, 2, 3]
    assert kernels.address(words).value % 64 == 0
    assert kernels.distance(words, words[5:]).value == 5
    y = int32(1, 2, 3)
    kernels.apply({"dims": [1, 3], "offset": 1, "clamp": {"max": 9}}, y, y)
    assert y.tolist() == [2, 3, 4]


def test_pointers_into_arrays(kernels, crossproof_target):
    x = np.array([4, 9, 2], np.int16)
    best = kernels.largest(x, 3).value
    assert best == crossproof_target.pointer(x, 1)
    assert (best.read(), best.read(2).tolist(), best.offset) == (9, [9, 2], 2)
    assert kernels.previous(best).value == 4
    assert kernels.distance(x, crossproof_target.pointer(x, 3)).value == 3


def test_a_librarys_own_functions_and_variables_can_be_passed(kernels):
    assert kernels.through(kernels.twice, 21).value == 42
    assert kernels.span(kernels.int8_limits).value == 255
    assert kernels.int8_limits.read() == {"min": -128, "max": 127}
    assert kernels.primes.read().tolist() == [2, 3, 5, 7]
    assert kernels.distance(kernels.primes, kernels.primes).value == 0


def test_what_it_prints_is_the_tests_output(kernels, capsys):
    kernels.greet(3)
    assert capsys.readouterr().out == "hello 3"


def test_metrics_are_the_functions_own(kernels, crossproof_target):
    def cost(n):
        return kernels.scale(np.ones(n, np.int16), np.empty(n, np.int32), n, 2).metrics

    if crossproof_target.name == "host":
        assert cost(1).measured == {}
        return
    assert kernels.nothing().metrics.instructions == 1
    assert kernels.twice(1).metrics.instructions == 2
    costs = [cost(n).instructions for n in (10, 20, 400_010, 10)]
    assert costs[2] - costs[0] == 40_000 * (costs[1] - costs[0]) > 0
    assert costs[0] == costs[3]
    assert 5000 < kernels.deep(0).metrics.stack < 5500
    assert cost(1).stack < 500
    assert (cost(1).heap, cost(1).flash, cost(1).ram) == (0, None, None)
    assert kernels.counter_new(1).metrics.heap > 0
