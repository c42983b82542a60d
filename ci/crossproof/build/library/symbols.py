"""Reads a library's interface from the debug information of its linked objects."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from crossproof.build.library.c_types import (
    TypeTable,
    declared_type,
    is_c,
    name_of,
    parameters_of,
    tag_of,
)
from crossproof.formats.elf import THREAD_VARIABLE, Elf
from crossproof.formats.interface import EXPOSED, Interface, Symbol
from crossproof.judge.diagnose.dwarf import (
    inherited,
    qualified_name,
    text_of,
    type_of,
    unqualified,
    value_of,
)
from crossproof.judge.diagnose.symbols import Symbols

_ASSEMBLY = 0x8001
_NOT_THE_USERS = ("_", "std::", "crossproof_")


def read_interface(linked: Path, exposes: Sequence[str]) -> Interface:
    """With `exposes`, just those. Otherwise all that the objects give to other files."""
    elf, table = Elf.read(linked), TypeTable()
    # The source that exposes names is the first, and has all their types.
    entries = list(_entries(Symbols(elf.content), 1 if exposes else None))
    if exposes:
        symbols = list(_exposed(entries, exposes, table))
        return Interface(types=table.all(), symbols=tuple(symbols))
    exported: dict[str, Any] = {}
    for entry in entries:
        name = text_of(inherited(entry, "DW_AT_linkage_name")) or name_of(entry)
        # A declaration will do for a function in assembly, but a definition names its parameters.
        is_better = name not in exported or "DW_AT_declaration" not in entry.attributes
        if is_better and name.encode() in elf.defined_names and _is_exported(entry):
            exported[name] = entry
    symbols = [
        Symbol(name=qualified_name(entry), linker_name=name, type=table.index(_typed(entry)))
        for name, entry in sorted(exported.items())
        if not qualified_name(entry).startswith(_NOT_THE_USERS[1:])
        if tag_of(entry) == "subprogram" or elf.symbols(name)[0].info & 15 != THREAD_VARIABLE
    ]
    defined = [qualified_name(e) for e in entries if "DW_AT_declaration" not in e.attributes]
    defined += (name.decode(errors="replace") for name in elf.defined_names)
    others = {name for name in defined if not name.startswith(_NOT_THE_USERS)}
    undescribed = sorted(others - {each.name for each in symbols})
    return Interface(types=table.all(), symbols=tuple(symbols), undescribed=tuple(undescribed))


def _entries(symbols: Symbols, most_units: int | None) -> Iterator[Any]:
    """Every function and variable outside a function."""

    def inside(scope: Any) -> Iterator[Any]:
        for entry in scope.iter_children():
            tag, is_copy = tag_of(entry), "DW_AT_abstract_origin" in entry.attributes
            if tag == "namespace" and name_of(entry) not in ("std", "__gnu_cxx"):
                yield from inside(entry)
            elif tag in ("subprogram", "variable") and not is_copy:
                yield entry

    for unit in (
        islice(symbols.dwarf.iter_CUs(), most_units) if symbols.dwarf.has_debug_info else ()
    ):
        if value_of(unit.get_top_DIE(), "DW_AT_language") != _ASSEMBLY:
            yield from inside(unit.get_top_DIE())


def _is_exported(entry: Any) -> bool:
    """And known well enough to be called: no method, and no `int f();` in C."""
    if not inherited(entry, "DW_AT_external") or inherited(entry, "DW_AT_object_pointer"):
        return False
    if tag_of(entry) == "variable":
        return declared_type(entry) is not None
    if "DW_AT_prototyped" in entry.attributes:
        return True
    if "DW_AT_declaration" in entry.attributes:  # A compiler's own, for a builtin, has no types.
        return not is_c(entry) and bool(value_of(entry, "DW_AT_decl_line"))
    return not is_c(entry) or not any(parameters_of(entry))


def _typed(entry: Any) -> Any:
    return entry if tag_of(entry) == "subprogram" else declared_type(entry)


def _exposed(entries: Sequence[Any], names: Sequence[str], table: TypeTable) -> Iterator[Symbol]:
    functions = [each for each in entries if tag_of(each) == "subprogram"]
    defined = {qualified_name(e): e for e in functions if "DW_AT_declaration" not in e.attributes}
    variables = {name_of(each): each for each in entries if tag_of(each) == "variable"}
    for index, name in enumerate(names):
        pointer = EXPOSED.format(index)
        pointed_to = type_of(unqualified(declared_type(variables[pointer])))
        # Only the function's own entry has its parameters' names.
        held = table.index(defined.get(name, pointed_to))
        yield Symbol(name=name, linker_name=pointer, type=held, is_indirect=True)
