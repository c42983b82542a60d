"""The functions and variables of a library that a test calls, with their types on one target."""

from typing import Literal

from crossproof.base.schema import Schema

Kind = Literal[
    "void",
    "bool",
    "int",
    "uint",
    "float",
    "complex",
    "pointer",
    "array",
    "struct",
    "union",
    "function",
    "opaque",
]
NUMBERS = ("bool", "int", "uint", "float", "complex")
RECORDS = ("struct", "union")
EXPOSED = "crossproof_exposed_{}"
"""A pointer to each name that a test has asked for."""
UNUSED_MAIN = "crossproof_unused_main"
"""What `main` is defined as, wherever the sources have that word."""
_SLOT_ALIGNMENT = 16


class Member(Schema):
    """A field or a parameter. A base class or an anonymous struct has no name."""

    name: str
    type: int
    offset: int = 0
    bits: tuple[int, int] | None = None
    """For a bit-field, its first bit from `offset` and its width."""


class CType(Schema):
    """A type, with its typedefs followed. It names others by their place in `Interface.types`."""

    kind: Kind
    spelling: str
    """As the source has it, with `@` where a declaration's name goes."""
    size: int = 0
    base_name: str = ""
    """What the compiler calls it, behind any typedef."""
    is_const: bool = False
    target: int = 0
    """What it points to, holds or returns."""
    count: int = 0
    members: tuple[Member, ...] = ()
    enumerators: dict[str, int] = {}  # noqa: RUF012 - pydantic copies defaults
    is_reference: bool = False
    is_plain: bool = True
    """False for a variadic function, and for what an ABI may pass in a way of its own."""

    def declaring(self, name: str = "") -> str:
        return self.spelling.replace("@", name).rstrip()


class Symbol(Schema):
    name: str
    linker_name: str
    type: int
    is_indirect: bool = False
    """Whether `linker_name` is that of a pointer to it."""


class Interface(Schema):
    types: tuple[CType, ...]
    symbols: tuple[Symbol, ...]
    undescribed: tuple[str, ...] = ()
    """What else the sources define: static functions, and those with no prototype to read."""

    def prototype(self, symbol: Symbol) -> str:
        return self.types[symbol.type].declaring(symbol.name)

    def frame(self, function: CType) -> tuple[list[int], int]:
        """Where each argument lies, and then the result; and the size of them all."""
        offsets, end = [], 0
        for each in (*(member.type for member in function.members), function.target):
            offsets.append(end)
            end += -(-self.types[each].size // _SLOT_ALIGNMENT) * _SLOT_ALIGNMENT
        return offsets, end

    def why_uncallable(self, function: CType) -> str:
        if not function.is_plain:
            return "it takes a variable number of arguments"
        for index in (*(member.type for member in function.members), function.target):
            if not self._is_passable(each := self.types[index]):
                return f"a value of type {each.declaring()} cannot be passed or returned"
        return ""

    def _is_passable(self, ctype: CType) -> bool:
        if ctype.kind in RECORDS:
            parts = (not m.bits and self._is_passable(self.types[m.type]) for m in ctype.members)
            return ctype.is_plain and bool(ctype.members) and all(parts)
        if ctype.kind == "array":
            return (
                ctype.is_plain and ctype.count > 0 and self._is_passable(self.types[ctype.target])
            )
        return ctype.kind != "opaque"
