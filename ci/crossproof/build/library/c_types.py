"""Turns DWARF's entries for types into a table of `CType`."""

import math
from collections.abc import Iterator
from typing import Any

from crossproof.formats.interface import UNUSED_MAIN, CType, Kind, Member
from crossproof.judge.diagnose.dwarf import inherited, origins, text_of, type_of, value_of

_QUALIFIERS = {"const_type": "const", "volatile_type": "volatile", "atomic_type": "_Atomic"}
_ALIASES = ("typedef", "restrict_type", *_QUALIFIERS)
_POINTERS = {"pointer_type": "*", "reference_type": "&", "rvalue_reference_type": "&&"}
_KEYWORDS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}
_FUNCTIONS = ("subprogram", "subroutine_type")
# By DW_ATE_ number.
_ENCODINGS: dict[int, Kind] = {
    2: "bool",
    3: "complex",
    4: "float",
    5: "int",
    6: "int",
    7: "uint",
    8: "uint",
    16: "uint",
}
_SIZES = {"complex": (8, 16), "float": (2, 4, 8), "bool": (1,)}
_C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x3E)


def tag_of(entry: Any) -> str:
    return "void" if entry is None else str(entry.tag).removeprefix("DW_TAG_")


def name_of(entry: Any) -> str:
    return text_of(inherited(entry, "DW_AT_name"))


def _own_name(member: Any) -> str:
    return "main" if (name := name_of(member)) == UNUSED_MAIN else name


def is_c(entry: Any) -> bool:
    return value_of(entry.cu.get_top_DIE(), "DW_AT_language") in _C_LANGUAGES


def declared_type(entry: Any) -> Any:
    """A C++ definition leaves its type to its declaration."""
    return next(filter(None, map(type_of, origins(entry))), None)


def parameters_of(function: Any) -> Iterator[Any]:
    for child in function.iter_children():
        if tag_of(child) == "GNU_formal_parameter_pack":
            yield from parameters_of(child)
        elif tag_of(child) in ("formal_parameter", "unspecified_parameters"):
            yield child


class TypeTable:
    """Gives each entry an index. Only what is asked for, and what that leads to, is read."""

    def __init__(self) -> None:
        self._indices: dict[int | None, int] = {}
        self._entries: list[Any] = []
        self._types: dict[int, CType] = {}

    def index(self, entry: Any) -> int:
        key = None if entry is None else entry.offset
        if key not in self._indices:
            self._indices[key] = len(self._entries)
            self._entries.append(entry)
        return self._indices[key]

    def all(self) -> tuple[CType, ...]:
        # Reading one may add others to the list. A pointer's target waits, so cycles end.
        return tuple([self._type(entry) for entry in self._entries])

    def _type(self, entry: Any) -> CType:
        if (index := self.index(entry)) not in self._types:
            self._types[index] = self._read(entry)
        return self._types[index]

    def _read(self, entry: Any) -> CType:
        tag, spelling = tag_of(entry), _spelling(entry, "@")
        if entry is None:
            return CType(kind="void", spelling=spelling)
        if tag in _ALIASES:
            held = self._type(type_of(entry))
            changes = {"spelling": spelling, "is_const": held.is_const or tag == "const_type"}
            return held.model_copy(
                update={**changes, "base_name": held.base_name or name_of(entry)}
            )
        size = value_of(entry, "DW_AT_byte_size") or 0
        known = {"kind": "opaque", "spelling": spelling, "size": size, "base_name": name_of(entry)}
        return CType.model_validate(known | self._particulars(entry, tag, size))

    def _particulars(self, entry: Any, tag: str, size: int) -> dict[str, Any]:
        if tag == "base_type":
            kind = _ENCODINGS.get(value_of(entry, "DW_AT_encoding"), "opaque")
            return {"kind": kind} if size in _SIZES.get(kind, (1, 2, 4, 8)) else {}
        if tag in _POINTERS:
            return {
                "kind": "pointer",
                "size": entry.cu["address_size"],
                "target": self.index(type_of(entry)),
                "is_reference": tag != "pointer_type",
            }
        if tag in _FUNCTIONS:
            return self._function(entry)
        if tag == "array_type":
            return self._array(entry)
        if "DW_AT_declaration" in entry.attributes:
            return {}
        if tag == "enumeration_type":
            return self._enum(entry)
        return self._record(entry) if tag in ("structure_type", "class_type", "union_type") else {}

    def _function(self, entry: Any) -> dict[str, Any]:
        listed = list(parameters_of(entry))
        named = [each for each in listed if tag_of(each) == "formal_parameter"]
        return {
            "kind": "function",
            "target": self.index(declared_type(entry)),
            "members": [Member(name=name_of(e), type=self.index(declared_type(e))) for e in named],
            "is_plain": len(named) == len(listed),
        }

    def _array(self, entry: Any) -> dict[str, Any]:
        """Of any rank, as one row."""
        held, count = self._type(type_of(entry)), math.prod(_bounds(entry))
        return {
            "kind": "array",
            "size": count * held.size,
            "count": count * held.count if held.kind == "array" else count,
            "target": held.target if held.kind == "array" else self.index(type_of(entry)),
            "is_const": held.is_const,
            "is_plain": held.is_plain and "DW_AT_GNU_vector" not in entry.attributes,
        }

    def _enum(self, entry: Any) -> dict[str, Any]:
        values = {name_of(e): value_of(e, "DW_AT_const_value") for e in entry.iter_children()}
        if (held := type_of(entry)) is not None:
            return {"kind": self._type(held).kind, "enumerators": values}
        return {"kind": "int" if min(values.values()) < 0 else "uint", "enumerators": values}

    def _record(self, entry: Any) -> dict[str, Any]:
        members, is_plain = [], "DW_AT_alignment" not in entry.attributes
        for child in entry.iter_children():
            tag, attributes = tag_of(child), child.attributes
            is_stored = tag in ("member", "inheritance") and "DW_AT_declaration" not in attributes
            offset = value_of(child, "DW_AT_data_member_location") or 0
            if is_stored and ("DW_AT_artificial" in attributes or not isinstance(offset, int)):
                return {}  # It has a table of virtual functions, which only its own code can set.
            if is_stored:
                held = self.index(type_of(child))
                members.append(_member(child, held, offset))
            is_plain &= not (tag == "inheritance" or (tag == "subprogram" and _is_special(child)))
        kind = "union" if tag_of(entry) == "union_type" else "struct"
        return {"kind": kind, "members": members, "is_plain": is_plain}


def _is_special(method: Any) -> bool:
    """A constructor or a destructor, which may change how the class is passed."""
    return name_of(method).lstrip("~") == name_of(method.get_parent()).partition("<")[0]


def _member(entry: Any, held: int, offset: int) -> Member:
    if (width := value_of(entry, "DW_AT_bit_size")) is None:
        return Member(name=_own_name(entry), type=held, offset=offset)
    first = value_of(entry, "DW_AT_data_bit_offset")
    if first is None:  # Before DWARF 5, it counts from the top of a storage unit.
        unit = 8 * value_of(entry, "DW_AT_byte_size")
        first = 8 * offset + unit - value_of(entry, "DW_AT_bit_offset") - width
    return Member(name=_own_name(entry), type=held, offset=first // 8, bits=(first % 8, width))


def _bounds(array: Any) -> Iterator[int]:
    """Zero for one that is not a constant."""
    for each in array.iter_children():
        is_count = "DW_AT_count" in each.attributes
        bound = each.attributes.get("DW_AT_count" if is_count else "DW_AT_upper_bound")
        is_constant = bound and any(form in bound.form for form in ("data", "const"))
        yield max(bound.value + (not is_count), 0) if is_constant else 0


def _spelling(entry: Any, declarator: str) -> str:
    tag = tag_of(entry)
    if tag in _POINTERS:
        inner = _POINTERS[tag] + declarator
        binds_tighter = tag_of(type_of(entry)) in ("array_type", *_FUNCTIONS)
        return _spelling(type_of(entry), f"({inner})" if binds_tighter else inner)
    if tag == "restrict_type":
        return _spelling(type_of(entry), declarator)
    if tag in _QUALIFIERS:
        if tag_of(type_of(entry)) in (*_POINTERS, "restrict_type"):
            return _spelling(type_of(entry), f"{_QUALIFIERS[tag]} {declarator}")
        held = _spelling(type_of(entry), declarator)
        return held if held.startswith(f"{_QUALIFIERS[tag]} ") else f"{_QUALIFIERS[tag]} {held}"
    if tag == "array_type":
        bounds = "".join(f"[{each or ''}]" for each in _bounds(entry))
        return _spelling(type_of(entry), declarator + bounds)
    if tag in _FUNCTIONS:
        listed = ", ".join(map(_parameter, parameters_of(entry))) or "void"
        return _spelling(declared_type(entry), f"{declarator}({listed})")
    if entry is None:
        return f"void {declarator}"
    keyword = _KEYWORDS.get(tag, "") if is_c(entry) or not name_of(entry) else ""
    return " ".join([*filter(None, (keyword, name_of(entry))), declarator])


def _parameter(entry: Any) -> str:
    if tag_of(entry) == "unspecified_parameters":
        return "..."
    return _spelling(declared_type(entry), name_of(entry)).rstrip()
