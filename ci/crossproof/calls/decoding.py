"""Turns the target's bytes into Python's values, and writes them back into what a test passed."""

from collections.abc import Callable, MutableMapping
from typing import Any

import numpy as np

from crossproof.calls import numbers
from crossproof.calls.encoding import PassedValues, fields_of, items_of
from crossproof.calls.pointers import Pointer
from crossproof.formats.interface import NUMBERS, RECORDS, CType, Interface, Member


class Decoder:
    def __init__(self, interface: Interface, pointer: Callable[[int, CType], Pointer]) -> None:
        """`pointer` makes one from an address, and the type that it points to."""
        self._interface, self._types = interface, interface.types
        self._pointer = pointer

    def value(self, data: bytes, ctype: CType) -> Any:
        data = data[: ctype.size]
        if ctype.kind in NUMBERS:
            return numbers.unpacked(data, ctype)
        if ctype.kind == "pointer":
            address = int.from_bytes(data, "little")
            return self._pointer(address, self._types[ctype.target]) if address else None
        if ctype.kind == "array":
            return self.values(data, self._types[ctype.target])
        if ctype.kind in RECORDS:
            return {each.name: self._field(data, each) for each in self._fields(ctype)}
        return None if ctype.kind == "void" else data

    def values(self, data: bytes, element: CType) -> Any:
        """An array of numbers, or else a list."""
        if element.kind in NUMBERS:
            return np.frombuffer(data, numbers.dtype_of(element)).copy()
        starts = range(0, len(data), element.size)
        return [self.value(data[at : at + element.size], element) for at in starts]

    def write_back(self, passed: PassedValues, before: bytes, after: bytes) -> None:
        """What the call left alone stays the object that it was."""
        self._update_all(items_of(passed.value), passed.element, before, after)

    def _update_all(self, items: Any, element: CType, before: bytes, after: bytes) -> None:
        for index, item in enumerate(items):
            span = slice(index * element.size, (index + 1) * element.size)
            updated = self._updated(item, element, before[span], after[span])
            if updated is not item:
                items[index] = updated

    def _updated(self, old: Any, ctype: CType, before: bytes, after: bytes) -> Any:
        if ctype.kind in RECORDS and isinstance(old, MutableMapping | np.void):
            self._update_record(old, ctype, before, after)
            return old
        if before == after:
            return old
        if ctype.kind == "array" and isinstance(old, np.ndarray) and old.flags.writeable:
            element = self._types[ctype.target]
            if element.kind in NUMBERS:
                old[...] = np.frombuffer(after, old.dtype).reshape(old.shape)
            else:
                self._update_all(old.flat, element, before, after)
            return old
        if ctype.kind == "array" and isinstance(old, list) and len(old) == ctype.count:
            self._update_all(old, self._types[ctype.target], before, after)
            return old
        return self.value(after, ctype)

    def _update_record(self, record: Any, ctype: CType, before: bytes, after: bytes) -> None:
        is_dict = isinstance(record, MutableMapping)
        given = set(record if is_dict else record.dtype.names)
        for member in self._fields(ctype):
            name, held = member.name, self._types[member.type]
            if name in given and not member.bits:
                span, old = slice(member.offset, member.offset + held.size), record[name]
                if (updated := self._updated(old, held, before[span], after[span])) is not old:
                    record[name] = updated
            elif name in given:
                if (updated := self._field(after, member)) != self._field(before, member):
                    record[name] = updated
            # The other members of a union would overwrite the test's own at the next call.
            elif is_dict and not self._overlaps(member, ctype, given):
                record[name] = self._field(after, member)
                given.add(name)

    def _overlaps(self, member: Member, ctype: CType, given: set[str]) -> bool:
        def bits(each: Member) -> range:
            first, width = each.bits or (0, 8 * self._types[each.type].size)
            return range(8 * each.offset + first, 8 * each.offset + first + width)

        own, others = bits(member), (bits(e) for e in self._fields(ctype) if e.name in given)
        return any(own.start < each.stop and each.start < own.stop for each in others)

    def _fields(self, record: CType) -> list[Member]:
        return list(fields_of(self._interface, record))

    def _field(self, data: bytes, member: Member) -> Any:
        held = self._types[member.type]
        if not member.bits:
            return self.value(data[member.offset : member.offset + held.size], held)
        first, width = member.bits
        unit = data[member.offset : member.offset + (first + width + 7) // 8]
        number = int.from_bytes(unit, "little") >> first & (1 << width) - 1
        is_negative = held.kind == "int" and number >> width - 1
        return numbers.as_declared(number - (1 << width if is_negative else 0), held)
