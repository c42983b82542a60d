import contextlib
import math
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossproof import records
from crossproof.tensors.spec import DTYPE_CODES, numpy_dtype

SAMPLE = records.encode([np.arange(6, dtype=np.int16).reshape(2, 3), np.array(1.5, np.float32)])


@pytest.mark.parametrize("dtype", DTYPE_CODES)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 3)])
def test_round_trip(dtype, shape):
    tensor = np.arange(int(np.prod(shape))).astype(numpy_dtype(dtype)).reshape(shape)
    (back,) = records.decode_tensors(records.encode([tensor]))
    assert (back.dtype, back.shape, back.tobytes()) == (tensor.dtype, shape, tensor.tobytes())


def test_calls_come_back_apart_and_are_not_taken_for_one():
    written = records.encode_calls([[np.int8(1), np.int8(2)], [], [np.int8(3)]])
    assert records.decode_calls(written) == [[1, 2], [], [3]]
    with pytest.raises(records.MalformedStream, match="it has 3 calls"):
        records.decode_tensors(written)


def test_a_record_of_an_unknown_kind_is_skipped():
    later = SAMPLE[:8] + struct.pack("<II3s", 99, 3, b"new") + SAMPLE[8:]
    assert records.encode(records.decode_tensors(later)) == SAMPLE


def test_no_prefix_of_a_stream_is_complete():
    assert records.decode(SAMPLE).complete
    assert not any(records.decode(SAMPLE[:length]).complete for length in range(len(SAMPLE)))


def test_nothing_may_follow_the_end_marker():
    with pytest.raises(records.MalformedStream, match="follow its end marker"):
        records.decode(SAMPLE + b"x")


@settings(max_examples=500)
@given(st.integers(0, len(SAMPLE) - 1), st.integers(1, 255))
def test_a_changed_byte_is_never_read_as_the_original(position, flip):
    damaged = bytearray(SAMPLE)
    damaged[position] ^= flip
    with contextlib.suppress(records.MalformedStream):
        assert records.encode(records.decode_tensors(bytes(damaged))) != SAMPLE


@st.composite
def any_tensor(draw):
    dtype = numpy_dtype(draw(st.sampled_from(sorted(DTYPE_CODES))))
    shape = draw(st.lists(st.integers(0, 3), max_size=4))
    size = math.prod(shape) * dtype.itemsize
    return np.frombuffer(draw(st.binary(min_size=size, max_size=size)), dtype).reshape(shape)


@given(st.lists(any_tensor(), max_size=4), st.data())
def test_any_tensors_come_back_bit_for_bit_and_only_when_whole(tensors, data):
    written = records.encode(tensors)
    assert [(t.dtype, t.shape, t.tobytes()) for t in records.decode_tensors(written)] == [
        (t.dtype, t.shape, t.tobytes()) for t in tensors
    ]
    assert not records.decode(written[: data.draw(st.integers(0, len(written) - 1))]).complete


# Small words make headers that are nearly right, which random bytes never would.
WORDS = st.lists(st.integers(0, 4) | st.sampled_from([8, 9, 16, 2**31, 2**32 - 1]), max_size=12)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 9), WORDS), max_size=4))
def test_any_records_are_read_or_called_garbled_and_complete_only_with_an_end(given_records):
    data = records.MAGIC + b"".join(
        struct.pack(f"<{len(words) + 2}I", kind, 4 * len(words), *words)
        for kind, words in given_records
    )
    with contextlib.suppress(records.MalformedStream):
        stream = records.decode(data)
        ends = given_records[-1:] == [(records.Kind.END, [len(stream.tensors)])]
        assert stream.complete == ends
