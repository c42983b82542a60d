"""A library's state on its target, from a test's first call until the test ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from crossproof.base.wording import indented
from crossproof.calls import requests
from crossproof.calls.blocks import Block
from crossproof.calls.building import BuiltLibrary
from crossproof.calls.connection import Broken, Connection
from crossproof.calls.decoding import Decoder
from crossproof.calls.encoding import Encoded, Encoder, PassedArray, PassedValues, Target
from crossproof.calls.errors import CallFailed, Refusal
from crossproof.calls.pointers import Pointer
from crossproof.calls.requests import Location
from crossproof.calls.saving import Moment, save_bundle
from crossproof.formats.bundle.manifest import Finding
from crossproof.formats.interface import CType
from crossproof.formats.results import Failure, Metrics
from crossproof.judge.diagnose.declarations import CONST_REMEDY

_LONGEST_TEXT = 1 << 16


@dataclass(frozen=True)
class Made:
    """What came of one call."""

    value: Any
    metrics: Metrics
    moment: Moment
    arrays: dict[str, tuple[Location, PassedArray]]
    result: tuple[Location, CType]


class Session:
    """It has a connection only between a call and the next `reset`."""

    def __init__(self, library: BuiltLibrary) -> None:
        self.library = library
        self._interface = library.interface
        self._decoder = Decoder(library.interface, self._pointer_at)
        self._connection: Connection | None = None
        self._frame: Block | None = None
        self._passed: list[Block] = []

    def reset(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._frame, self._passed = None, None, []

    def call(self, symbol: int, arguments: dict[str, Any], title: str) -> Made:
        """Raises Refusal, with nothing changed, or CallFailed."""
        __tracebackhide__ = True
        types = self._interface.types
        function = types[self._interface.symbols[symbol].type]
        (*offsets, result_at), size = self._interface.frame(function)
        connection = self._connected()
        encoder = Encoder(self._interface, connection.blocks.last_content, self._check_origin)
        frame = Encoded(bytearray(size))
        for (name, value), member, at in zip(
            arguments.items(), function.members, offsets, strict=True
        ):
            encoder.put(value, types[member.type], name, frame, at)
        with self._guarded(title):
            return self._call(symbol, encoder, frame, result_at, types[function.target])

    def read(self, pointer: Pointer, count: int | None) -> Any:
        __tracebackhide__ = True
        held, types = pointer._target, self._interface.types
        assert held
        element = types[held.target] if held.kind == "array" else held
        if not element.size or (count is None and not held.size):
            raise TypeError(f"The size of {held.declaring()} is not known, so it cannot be read.")
        if count is None and held.base_name == "char":
            return self._text(pointer)
        data = self._bytes(pointer, 0, held.size if count is None else count * element.size)
        decoder = self._decoder
        return decoder.value(data, held) if count is None else decoder.values(data, element)

    def _text(self, pointer: Pointer) -> bytes:
        text = bytearray()
        while len(text) < _LONGEST_TEXT and (byte := self._bytes(pointer, len(text), 1)) != b"\0":
            text += byte
        return bytes(text)

    def _bytes(self, pointer: Pointer, start: int, size: int) -> bytes:
        __tracebackhide__ = True
        if pointer.array is not None:
            data = pointer.array.tobytes()[pointer.offset + start :][:size]
            if len(data) < size or size < 0:
                raise IndexError(f"That is past the end of the array: {pointer!r}.")
            return data
        try:
            self._check_origin(pointer, "it")
        except Refusal as refusal:
            raise refusal.kind(str(refusal)) from None
        connection = self._connected()
        with self._guarded(f"reading {pointer!r}"):
            question = requests.read(self._located(pointer, {}).plus(start), (size,))
            return connection.exchange([(question, False)]).tensors[0].tobytes()

    def _connected(self) -> Connection:
        self._connection = self._connection or Connection(self.library)
        return self._connection

    @contextmanager
    def _guarded(self, title: str) -> Iterator[None]:
        """After an interrupt too, an answer may still be on its way."""
        __tracebackhide__ = True
        history = self._connected().history
        try:
            yield
        except Broken as broken:
            self.reset()
            raise self._failed(title, broken, history.mark()) from None
        except BaseException:
            self.reset()
            raise

    def _failed(self, title: str, broken: Broken, moment: Moment) -> CallFailed:
        library, failure = self.library, broken.failure
        roots = library.workspace.roots(library.project.root)
        lines = library.workspace.secrets.hidden(roots.portable(failure.message)).splitlines()
        headline = f"{failure.status} on {library.case.target.name}, in {title}"
        ending = Failure(status=failure.status, message=roots.portable(broken.if_it_ends))

        def save(path: str | PathLike[str]) -> Path:
            return save_bundle(Path(path), library, moment, ending)

        return CallFailed("\n".join([headline, *indented(lines)]), failure.status, save)

    def _call(
        self, symbol: int, encoder: Encoder, frame: Encoded, result_at: int, result: CType
    ) -> Made:
        connection = self._connected()
        passed = self._passed = connection.blocks.for_call(
            symbol, encoder.arrays, encoder.values.values()
        )
        at = self._frame_for(len(frame.data))
        starts = _starts(passed)
        in_step = list(dict.fromkeys([*passed, *connection.blocks.in_step()]))
        laid_out = [each for each in passed if each.values]
        watched = [each for each in in_step if each in passed or not each.is_const]
        orders = [each for block in in_step for each in _changed_arrays(block)]
        for block in laid_out:
            assert block.values
            orders += self._writes(block.location, block.values.encoded, starts)
        orders += self._writes(at, frame, starts)
        guarded = watched if "memory" in self.library.case.program.checks else []
        checks = (
            requests.check(each.location, each.size, each.index, each.band, each.name)
            for each in sorted(guarded, key=lambda each: each.address)
        )
        stream = connection.exchange(
            [
                *((each, True) for each in orders),
                # Only the target knows all the addresses that it has just put in them.
                *((requests.read(each.location, (each.size,)), False) for each in laid_out),
                *((each, True) for each in (requests.call(symbol, at), *checks)),
                *((requests.read(each.location, (each.size,)), False) for each in watched),
                (requests.read(at.plus(result_at), (result.size,)), False),
                (requests.METRICS, False),
            ]
        )
        *answers, returned = (each.tobytes() for each in stream.tensors)
        for block, before in zip(laid_out, answers, strict=False):
            block.content = before
        self._write_back(list(zip(watched, answers[len(laid_out) :], strict=True)))
        connection.blocks.unfreeze(passed)
        return Made(
            value=self._decoder.value(returned, result),
            metrics=Metrics.model_validate(stream.metrics),
            moment=connection.history.mark(),
            arrays={each.name: (starts[each], each) for each in encoder.arrays},
            result=(at.plus(result_at), result),
        )

    def _frame_for(self, size: int) -> Location:
        if self._frame is None or self._frame.size < size:
            self._frame = Block(None, 2 * size)
            self._connected().blocks.place(self._frame)
        return self._frame.location

    def _writes(
        self, at: Location, encoded: Encoded, starts: dict[Target, Location]
    ) -> list[bytes]:
        located = partial(self._located, starts=starts)
        return [
            requests.write(at, bytes(encoded.data)),
            *(requests.point(at.plus(i), located(to).plus(n)) for i, to, n in encoded.pointers),
        ]

    def _located(self, target: Target, starts: dict[Target, Location]) -> Location:
        if not isinstance(target, Pointer):
            return starts[target]
        if target._symbol is not None:
            return Location.of_symbol(target._symbol)
        return self._connected().allocator.location(target.offset)

    def _write_back(self, answers: Sequence[tuple[Block, bytes]]) -> None:
        checks = self.library.case.program.checks
        for block, after in answers:
            before, block.content = block.content, after
            assert before is not None
            changed = _changed_const(block, before, after) if before != after else None
            if changed and "memory" in checks:
                raise Broken.by([Finding(check="memory", message=changed)])
            if block.values and not block.is_const:
                self._write_values(block.values, before, after)
            elif before != after:
                _write_arrays(block, before, after)

    def _write_values(self, passed: PassedValues, before: bytes, after: bytes) -> None:
        try:
            self._decoder.write_back(passed, before, after)
        except (TypeError, ValueError, OverflowError) as error:
            raise _unwritable(passed.name, f"cannot take that back: {error}") from None

    def _pointer_at(self, address: int, target: CType) -> Pointer:
        """Into one of the test's arrays if it can be, since that outlasts the run."""
        connection = self._connected()
        for block in (*self._passed, *connection.blocks):
            for each in block.arrays:
                offset = address - block.address - block.part(each).start
                if 0 <= offset <= each.array.nbytes:
                    return Pointer(each.array, offset, target, self)
        return Pointer(None, address, target, self, _run=connection)

    def _check_origin(self, pointer: Pointer, name: str) -> None:
        if pointer._origin is not self:
            raise Refusal(f"`{name}` points into another library, or another target's.", ValueError)
        if pointer._symbol is None and pointer._run is not self._connection:
            problem = "is from before the library was reset, as it is after each test and fault"
            raise Refusal(f"The pointer in `{name}` {problem}.", ValueError)


def _starts(blocks: Sequence[Block]) -> dict[Target, Location]:
    starts: dict[Target, Location] = {e.values: e.location for e in blocks if e.values}
    for block in blocks:
        starts |= {each: block.location.plus(block.part(each).start) for each in block.arrays}
    return starts


def _changed_arrays(block: Block) -> list[bytes]:
    if not block.arrays or (content := block.array_bytes()) == block.content:
        return []
    block.content = content
    return [requests.write(block.location, content)]


def _differing(before: bytes, after: bytes) -> Any:
    return np.frombuffer(before, np.uint8) != np.frombuffer(after, np.uint8)


def _changed_const(block: Block, before: bytes, after: bytes) -> str | None:
    """Where arrays overlap, a byte may be written through any that is not const."""
    name = block.name if block.is_const else None
    if block.arrays:
        differing = _differing(before, after)
        for each in block.arrays:
            differing[block.part(each)] &= each.is_const
        name = next((e.name for e in block.arrays if differing[block.part(e)].any()), None)
    return name and f"Fault: `{name}` is declared const, and was changed.\n{CONST_REMEDY}"


def _write_arrays(block: Block, before: bytes, after: bytes) -> None:
    """Only what changed, since another block may be of the same memory."""
    differing, written = _differing(before, after), np.frombuffer(after, np.uint8)
    for each in block.arrays:
        part = block.part(each)
        if not each.is_const and differing[part].any():
            if not each.bytes.flags.writeable:
                raise _unwritable(each.name, "is read-only")
            np.copyto(each.bytes, written[part], where=differing[part])


def _unwritable(name: str, why: str) -> Broken:
    message = f"It wrote to `{name}`, which {why}. Pass an array, a list or a dict that can change."
    return Broken(Failure(status="error", message=message), message)
