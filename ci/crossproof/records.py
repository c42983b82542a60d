"""The binary stream that the harness reads and writes. docs/reference/runner.md has the layout."""

import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

import numpy as np

from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK, Array, numpy_dtype

MAGIC = b"XPROOF1\n"
FRAME = struct.Struct("<II")
"""What each record starts with: its kind, and the length of its payload."""
Call = Sequence[Array]
"""The inputs, or the outputs, of one call of a model."""
_DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}


class Kind(IntEnum):
    """The kinds of record. A reader skips any other, so that a later release can add some."""

    TENSOR = 1  # u32 index, dtype, rank, shape[rank]; the elements
    METRIC = 2  # u64 value; the name in ASCII
    TRACE = 3  # as TENSOR, with the engine's own number for an index
    POSITION = 4  # u64 pc, caller; u32 layer
    END = 5  # u32 count of TENSOR records
    STACK = 6  # for the last POSITION: u64 sp; u64 slot and value of each word that points at code
    UNMEASURED = 7  # a metric's name, a zero byte, and why it is left out
    CALL = 8  # empty; the TENSOR records after it are the next call's, and count from 0 again
    AFTER_CALL = 9  # u64 bytes of heap in use, site of the last; u32 index of each changed input
    TRACED_IN = 10  # for the last TRACE: u32 layer
    LAYER = 11  # u64 instructions, or cycles if those are counted; u32 layer


class MalformedStream(ValueError):
    """The bytes are not a record stream. Its text is a phrase that says why."""


@dataclass(frozen=True)
class Position:
    """Where a program was at some moment of a long run."""

    pc: int
    caller: int
    layer: int
    sp: int = 0
    stack: tuple[tuple[int, int], ...] = ()
    """The address and the value of each word on the stack that points into code."""


@dataclass(frozen=True)
class AfterCall:
    """What one call left behind."""

    heap: int | None
    """The bytes allocated and not freed, if the run measured them."""
    site: int
    """The return address of the latest such allocation, or zero."""
    changed_inputs: tuple[int, ...]


@dataclass
class Stream:
    """What a record stream holds."""

    tensors: list[Array] = field(default_factory=list)
    """Those of every call, in order."""
    metrics: dict[str, int] = field(default_factory=dict)
    trace: list[tuple[int, Array]] = field(default_factory=list)
    positions: list[Position] = field(default_factory=list)
    complete: bool = False
    """Whether the end marker is there, and agrees with what came before it."""
    unmeasured: dict[str, str] = field(default_factory=dict)
    """Why a metric is missing, where the runner said."""
    call_starts: list[int] = field(default_factory=lambda: [0])
    """The position in `tensors` of each call's first."""
    trace_starts: list[int] = field(default_factory=lambda: [0])
    """The same, in `trace`."""
    after_calls: list[AfterCall] = field(default_factory=list)
    traced_in: dict[int, int] = field(default_factory=dict)
    """The layer that was running when each number was first traced, where the engine said."""
    layer_costs: dict[int, int] = field(default_factory=dict)
    """Each layer's cycles in the first call if those are counted, or else its instructions."""

    @property
    def traces(self) -> list[list[tuple[int, Array]]]:
        """`trace`, call by call."""
        bounds = pairwise([*self.trace_starts, len(self.trace)])
        return [self.trace[start:end] for start, end in bounds]

    @property
    def calls(self) -> list[Call]:
        bounds = pairwise([*self.call_starts, len(self.tensors)])
        return [self.tensors[start:end] for start, end in bounds]


def encode(tensors: Iterable[Array]) -> bytes:
    """A stream of one call."""
    return encode_calls([list(tensors)])


def encode_calls(calls: Sequence[Call]) -> bytes:
    bodies = (
        b"".join(_record(Kind.TENSOR, _tensor_payload(*item)) for item in enumerate(call))
        for call in calls
    )
    end = _record(Kind.END, struct.pack("<I", sum(map(len, calls))))
    return b"".join([MAGIC, _record(Kind.CALL, b"").join(bodies), end])


def encode_trace(
    trace: Iterable[tuple[int, Array]], metrics: Mapping[str, int], tensors: Call = ()
) -> bytes:
    records = [_record(Kind.TRACE, _tensor_payload(*item)) for item in trace]
    records += [_record(Kind.TENSOR, _tensor_payload(*item)) for item in enumerate(tensors)]
    for name, value in metrics.items():
        records.append(_record(Kind.METRIC, struct.pack("<Q", value) + name.encode("ascii")))
    return b"".join([MAGIC, *records, _record(Kind.END, struct.pack("<I", len(tensors)))])


def decode(data: bytes) -> Stream:
    """Read what is there. A stream that stops early is incomplete; a garbled one is an error."""
    stream = Stream()
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise MalformedStream("it does not start with the harness's marker")
    try:
        for kind, payload, is_last in _records(memoryview(data)[len(MAGIC) :]):
            _add(stream, kind, payload)
            if stream.complete and not is_last:
                raise MalformedStream("bytes follow its end marker")
    except (struct.error, UnicodeDecodeError) as error:
        raise MalformedStream("a record has the wrong layout") from error
    return stream


def decode_tensors(data: bytes) -> list[Array]:
    """Those of a whole stream of one call."""
    first, *rest = decode_calls(data)
    if rest:
        raise MalformedStream(f"it has {1 + len(rest)} calls, where one is expected")
    return list(first)


def decode_calls(data: bytes) -> list[Call]:
    """Those of a whole stream. There is always at least one."""
    stream = decode(data)
    if not stream.complete:
        raise MalformedStream("it has no end marker")
    return stream.calls


def _record(kind: Kind, payload: bytes) -> bytes:
    return FRAME.pack(kind, len(payload)) + payload


def _tensor_payload(index: int, array: Array) -> bytes:
    header = (index, DTYPE_CODES[array.dtype.name], array.ndim, *array.shape)
    native = array.astype(numpy_dtype(array.dtype.name), copy=False)
    return struct.pack(f"<{len(header)}I", *header) + native.tobytes(order="C")


def _records(data: memoryview) -> Iterator[tuple[int, memoryview, bool]]:
    while len(data) >= FRAME.size:
        kind, length = FRAME.unpack_from(data)
        if (end := FRAME.size + length) > len(data):
            return
        payload, data = data[FRAME.size : end], data[end:]
        yield kind, payload, not data


def _add(stream: Stream, kind: int, payload: memoryview) -> None:
    match kind:
        case Kind.TENSOR:
            index, array = _tensor(payload)
            if index != len(stream.tensors) - stream.call_starts[-1]:
                raise MalformedStream(f"tensor {index} is out of order")
            stream.tensors.append(array)
        case Kind.METRIC:
            (value,) = struct.unpack_from("<Q", payload)
            stream.metrics[bytes(payload[8:]).decode("ascii")] = value
        case Kind.UNMEASURED:
            name, _, why = bytes(payload).decode("ascii").partition("\0")
            stream.unmeasured[name] = why
        case Kind.TRACE:
            stream.trace.append(_tensor(payload))
        case Kind.POSITION:
            stream.positions.append(Position(*struct.unpack("<QQI", payload)))
        case Kind.STACK if stream.positions:
            (sp,) = struct.unpack_from("<Q", payload)
            words = tuple(struct.iter_unpack("<QQ", payload[8:]))
            stream.positions[-1] = replace(stream.positions[-1], sp=sp, stack=words)
        case Kind.END:
            (count,) = struct.unpack("<I", payload)
            if count != len(stream.tensors):
                raise MalformedStream(f"it promises {count} tensors and has {len(stream.tensors)}")
            stream.complete = True
        case Kind.CALL:
            stream.call_starts.append(len(stream.tensors))
            stream.trace_starts.append(len(stream.trace))
        case Kind.TRACED_IN if stream.trace:
            stream.traced_in.setdefault(stream.trace[-1][0], *struct.unpack("<I", payload))
        case Kind.LAYER:
            cost, layer = struct.unpack("<QI", payload)
            stream.layer_costs[layer] = stream.layer_costs.get(layer, 0) + cost
        case Kind.AFTER_CALL:
            heap, site = struct.unpack_from("<QQ", payload)
            changed = tuple(index for (index,) in struct.iter_unpack("<I", payload[16:]))
            stream.after_calls.append(AfterCall(None if heap == 2**64 - 1 else heap, site, changed))


def _tensor(payload: memoryview) -> tuple[int, Array]:
    index, code, rank = struct.unpack_from("<III", payload)
    if code not in _DTYPE_NAMES or rank > MAX_RANK:
        raise MalformedStream(f"tensor {index} has dtype {code} and rank {rank}")
    shape = struct.unpack_from(f"<{rank}I", payload, 12)
    dtype = numpy_dtype(_DTYPE_NAMES[code])
    elements = payload[12 + 4 * rank :]
    if len(elements) != math.prod(shape) * dtype.itemsize:
        raise MalformedStream(f"tensor {index} has the wrong length for its shape")
    try:
        return index, np.frombuffer(bytes(elements), dtype).reshape(shape)
    except ValueError as error:
        raise MalformedStream(f"tensor {index} has an impossible shape") from error
