"""Lays a call's arguments out as the target does, and refuses what its prototype does not take."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crossproof.base.errors import choices_remedy
from crossproof.base.wording import counted
from crossproof.calls import numbers
from crossproof.calls.errors import Refusal
from crossproof.calls.numbers import described
from crossproof.calls.pointers import Pointer, address_of
from crossproof.formats.interface import NUMBERS, RECORDS, CType, Interface, Member
from crossproof.tensors.spec import Array


@dataclass(eq=False)
class PassedArray:
    """An array whose bytes go to the target as they are."""

    name: str
    array: Array
    is_const: bool

    def __post_init__(self) -> None:
        self.bytes = self.array.reshape(-1).view(np.uint8)
        self.start = address_of(self.array)
        self.stop = self.start + self.array.nbytes


@dataclass(eq=False)
class Encoded:
    """Values in the target's layout, less their pointers."""

    data: bytearray
    pointers: list[tuple[int, "Target", int]] = field(default_factory=list)
    """Where each is, what it points into, and how far in."""


@dataclass(eq=False)
class PassedValues:
    """A dict, a list or a structured array, which is laid out anew for each call."""

    name: str
    value: Any
    element: CType
    is_const: bool
    encoded: Encoded

    @property
    def key(self) -> Hashable:
        return values_key(self.value, self.element)


Target = PassedArray | PassedValues | Pointer


def values_key(value: Any, element: CType) -> Hashable:
    identity = address_of(value) if isinstance(value, np.ndarray) else id(value)
    return identity, element.size, len(items_of(value))


def items_of(value: Any) -> Sequence[Any]:
    items: Any = value.reshape(-1) if isinstance(value, np.ndarray) else value
    return [value] if isinstance(value, Mapping | np.void) else items


def fields_of(interface: Interface, record: CType) -> Iterator[Member]:
    """With those of its bases and its anonymous members among them."""
    for member in record.members:
        if member.name:
            yield member
        else:
            for inner in fields_of(interface, interface.types[member.type]):
                yield inner.model_copy(update={"offset": member.offset + inner.offset})


class Encoder:
    """Gathers all that one call passes. It changes nothing, so a refusal leaves no trace."""

    def __init__(
        self,
        interface: Interface,
        last_content: Callable[[Hashable], bytes | None],
        check_origin: Callable[[Pointer, str], None],
    ) -> None:
        """`last_content` has a struct's bytes from an earlier call, for its padding and unions."""
        self._interface, self._types = interface, interface.types
        self._last_content, self._check_origin = last_content, check_origin
        self.arrays: list[PassedArray] = []
        self.values: dict[Hashable, PassedValues] = {}

    def put(self, value: Any, ctype: CType, name: str, into: Encoded, at: int) -> None:
        if ctype.kind in NUMBERS:
            into.data[at : at + ctype.size] = numbers.packed(value, ctype, name)
        elif ctype.kind == "pointer":
            into.data[at : at + ctype.size] = bytes(ctype.size)
            if value is not None:
                into.pointers.append((at, *self._target(value, ctype, name)))
            elif ctype.is_reference:
                raise Refusal(f"`{name}` is None, and a reference cannot be null.")
        elif ctype.kind in RECORDS:
            self._put_record(value, ctype, name, into, at)
        elif ctype.kind == "array":
            self._put_array(value, ctype, name, into, at)
        elif isinstance(value, bytes) and len(value) == ctype.size:
            into.data[at : at + ctype.size] = value
        else:
            raise Refusal(f"`{name}` is {ctype.declaring()}, which takes its {ctype.size} bytes.")

    def _put_record(self, value: Any, ctype: CType, name: str, into: Encoded, at: int) -> None:
        fields = {each.name: each for each in fields_of(self._interface, ctype)}
        if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
            self._check_structured(value.dtype, fields, name)
            (item,) = items_of(value)
            value = {key: item[key] for key in item.dtype.names}
        if not isinstance(value, Mapping):
            raise Refusal(f"`{name}` is {described(value)}, and {ctype.declaring()} needs a dict.")
        if unknown := [key for key in value if key not in fields]:
            remedy = choices_remedy(str(unknown[0]), fields)
            raise Refusal(f"`{name}` has {unknown[0]!r}, which {ctype.declaring()} lacks. {remedy}")
        for member in ctype.members if ctype.kind == "struct" else ():
            if member.name and member.name not in value:  # As in an initialiser.
                self._put_zero(member, into, at)
        for key, item in value.items():
            member, inner = fields[key], f"{name}.{key}"
            held = self._types[member.type]
            if member.bits:
                _put_bits(numbers.integer(item, held, inner, member.bits[1]), member, into, at)
            else:
                self.put(item, held, inner, into, at + member.offset)

    def _put_zero(self, member: Member, into: Encoded, at: int) -> None:
        start, size = at + member.offset, self._types[member.type].size
        if member.bits:
            _put_bits(0, member, into, at)
        else:
            into.data[start : start + size] = bytes(size)

    def _check_structured(self, dtype: np.dtype[Any], fields: dict[str, Member], name: str) -> None:
        """A narrower field could not take back what the function writes."""
        for key in filter(fields.__contains__, dtype.names or ()):
            held, given = self._types[fields[key].type], dtype[key].base
            is_loose = held.enumerators or fields[key].bits or given.hasobject
            if held.kind in NUMBERS and not is_loose and not numbers.takes_dtype(held, given):
                raise _wrong_dtype(f"{name}.{key}", given, held, held)

    def _put_array(self, value: Any, ctype: CType, name: str, into: Encoded, at: int) -> None:
        element = self._types[ctype.target]
        if isinstance(value, str | bytes) and element.size == 1:
            text = value.encode() if isinstance(value, str) else value
            value = np.frombuffer(text.ljust(ctype.count, b"\0"), numbers.dtype_of(element))
        if not isinstance(value, np.ndarray | list | tuple):
            raise Refusal(f"`{name}` is {described(value)}, and {ctype.declaring()} needs a list.")
        items = value.reshape(-1) if isinstance(value, np.ndarray) else _flattened(value)
        if len(items) != ctype.count:
            given = counted(len(items), "element")
            flexible = " Pass the whole struct as an array of uint8." * (not ctype.count)
            raise Refusal(
                f"`{name}` has {given}, and is {ctype.declaring()}.{flexible}", ValueError
            )
        if isinstance(items, np.ndarray) and element.kind in NUMBERS:
            if not numbers.takes_dtype(element, items.dtype):
                raise _wrong_dtype(name, items.dtype, ctype, element)
            into.data[at : at + ctype.size] = items.tobytes()
            return
        for index, item in enumerate(items):
            self.put(item, element, f"{name}[{index}]", into, at + index * element.size)

    def _target(self, value: Any, pointer: CType, name: str) -> tuple[Target, int]:
        element = self._types[pointer.target]
        is_const, row = element.is_const, 1
        if element.kind == "array":
            element, row = self._types[element.target], element.count or 1
        if isinstance(value, Pointer):
            return self._pointed_to(value, pointer, element, name, is_const)
        if isinstance(value, np.ndarray) and (number := self._sole_number(element, value)):
            element, row = number, row * element.size // number.size
        elif isinstance(value, list | tuple) and row > 1:
            value = _flattened(value) if is_const else value
        elif pointer.is_reference and is_const and np.isscalar(value):
            value = [value]
        is_bytes = element.kind in ("void", "opaque") or element.size == 1
        if isinstance(value, str | bytes | bytearray) and is_bytes:
            return self._array(_as_array(value, element), name, is_const), 0
        if isinstance(value, np.ndarray) and self._is_raw(value, pointer, element, name):
            if value.size % row:
                problem = f"`{name}` has {value.size:,} elements, and its rows have {row:,} each."
                raise Refusal(problem, ValueError)
            return self._array(value, name, is_const), 0
        is_record = isinstance(value, Mapping | np.void) and element.kind in RECORDS
        if is_record or (isinstance(value, list | tuple | np.ndarray) and element.size):
            return self._values(value, element, name, is_const), 0
        wanted = {"function": "one of the library's functions", "struct": "a dict"}
        problem = f"`{name}` is {described(value)}, and {pointer.declaring()} needs"
        raise Refusal(f"{problem} {wanted.get(element.kind, 'an array')}, or None.")

    def _sole_number(self, record: CType, array: Array) -> CType | None:
        """The array's type, if a struct is nothing but a row of it, as a complex number is."""

        def leaves(ctype: CType) -> list[tuple[CType, int]]:
            if ctype.kind == "array":
                return [(e, n * ctype.count) for e, n in leaves(self._types[ctype.target])]
            if ctype.kind != "struct" or any(each.bits for each in ctype.members):
                return [(ctype, 1)]
            return [leaf for each in ctype.members for leaf in leaves(self._types[each.type])]

        found = leaves(record) if record.kind == "struct" else []
        is_row = all(e.kind in NUMBERS and numbers.takes_dtype(e, array.dtype) for e, _ in found)
        is_full = sum(each.size * count for each, count in found) == record.size
        return found[0][0] if found and is_row and is_full else None

    def _is_raw(self, array: Array, pointer: CType, element: CType, name: str) -> bool:
        """Whether it is passed as it is, and not field by field."""
        dtype = array.dtype
        if element.kind in NUMBERS and not numbers.takes_dtype(element, dtype):
            raise _wrong_dtype(name, dtype, pointer, element)
        if element.kind in (*NUMBERS, "void", "opaque"):
            return not dtype.hasobject
        if dtype.names or dtype.hasobject:
            return False
        if element.kind in RECORDS and dtype == np.uint8 and array.size >= element.size:
            return True  # Room for a context, which the function fills.
        wanted = "a dict or a structured array" if element.kind in RECORDS else "a list"
        raise Refusal(f"`{name}` is {described(array)}, and {pointer.declaring()} needs {wanted}.")

    def _array(self, array: Array, name: str, is_const: bool) -> PassedArray:
        _require_contiguous(array, name)
        self.arrays.append(PassedArray(name, np.asarray(array), is_const))
        return self.arrays[-1]

    def _values(self, value: Any, element: CType, name: str, is_const: bool) -> PassedValues:
        if isinstance(value, np.ndarray):
            _require_contiguous(value, name)
        key, items = values_key(value, element), items_of(value)
        if known := self.values.get(key):
            known.is_const &= is_const
            return known
        encoded = Encoded(bytearray(self._last_content(key) or len(items) * element.size))
        passed = self.values[key] = PassedValues(name, value, element, is_const, encoded)
        for index, item in enumerate(items):
            inner = name if isinstance(value, Mapping) else f"{name}[{index}]"
            self.put(item, element, inner, encoded, index * element.size)
        return passed

    def _pointed_to(
        self, value: Pointer, pointer: CType, element: CType, name: str, is_const: bool
    ) -> tuple[Target, int]:
        own = value._target
        if own and own.kind == "array":
            own = self._types[own.target]
        if own and not _are_alike(own, element):
            raise Refusal(f"`{name}` is {own.declaring('*')}, and not {pointer.declaring()}.")
        if value.array is None:
            self._check_origin(value, name)
            return value, 0
        if not (own or self._is_raw(value.array, pointer, element, name)):
            raise Refusal(f"`{name}` points into an array of structs. Pass a slice of it.")
        return self._array(value.array, name, is_const), value.offset


def _are_alike(one: CType, other: CType) -> bool:
    kinds = {one.kind, other.kind}
    if "void" in kinds:
        return True
    if "opaque" in kinds:
        return one.base_name == other.base_name
    names = ([each.name for each in ctype.members] for ctype in (one, other))
    if one.kind == "function" == other.kind:
        return len(one.members) == len(other.members)
    return len(kinds) == 1 and one.size == other.size and next(names) == next(names)


def _wrong_dtype(name: str, given: np.dtype[Any], ctype: CType, element: CType) -> Refusal:
    wanted = numbers.dtype_of(element)
    problem = f"`{name}` has dtype {given}, and {ctype.declaring()} needs {wanted}."
    varies = element.enumerators or element.declaring().endswith(("size_t", "ptr_t", "long int"))
    return Refusal(problem + " That differs between targets, and a list suits all." * bool(varies))


def _require_contiguous(array: Array, name: str) -> None:
    if not array.flags.c_contiguous:
        how = "in Fortran order" if array.flags.f_contiguous else "not contiguous"
        raise Refusal(
            f"`{name}` is {how}, so C would see other elements. Pass "
            "np.ascontiguousarray of it, or the whole array if the function takes a stride.",
            ValueError,
        )


def _as_array(text: str | bytes | bytearray, element: CType) -> Array:
    """Only text gets a closing zero, so that a read past other bytes is seen."""
    if isinstance(text, str) or (isinstance(text, bytes) and element.base_name == "char"):
        text = (text.encode() if isinstance(text, str) else text) + b"\0"
    return np.frombuffer(text, np.uint8)


def _flattened(rows: Sequence[Any]) -> list[Any]:
    nested = (_flattened(each) if isinstance(each, list | tuple) else [each] for each in rows)
    return [item for each in nested for item in each]


def _put_bits(number: int, member: Member, into: Encoded, at: int) -> None:
    assert member.bits
    first, width = member.bits
    start = at + member.offset
    stop, mask = start + (first + width + 7) // 8, (1 << width) - 1 << first
    unit = int.from_bytes(into.data[start:stop], "little") & ~mask | number << first & mask
    into.data[start:stop] = unit.to_bytes(stop - start, "little")
