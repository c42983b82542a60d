"""Functions, files and lines from DWARF 2 to 5, with no binutils."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from crossproof.judge.diagnose.places import MERGED_UNIT, Place, tidy_path

_FUNCTIONS = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine")
_NAMED_SCOPES = ("DW_TAG_namespace", "DW_TAG_class_type", "DW_TAG_structure_type")
_CALL_SITES = {
    "DW_TAG_call_site": ("DW_AT_call_return_pc", "DW_AT_call_origin"),
    "DW_TAG_GNU_call_site": ("DW_AT_low_pc", "DW_AT_abstract_origin"),
}
_TRANSPARENT = tuple(
    f"DW_TAG_{name}" for name in ("typedef", "const_type", "volatile_type", "restrict_type")
)
_LONGEST_ORIGIN_CHAIN = 8
# -flto puts the folder that a compiler ran in before paths that were already from the project's.
_BUILD_FOLDER = re.compile(r"^(?:.*?/)??builds/(?:[^/]+/){3}build/")


class CompilationUnit:
    """The debug information of one source file."""

    def __init__(self, unit: Any) -> None:
        self._unit = unit
        self._top = unit.get_top_DIE()

    @cached_property
    def _program(self) -> Any:
        return self._unit.dwarfinfo.line_program_for_CU(self._unit)

    @cached_property
    def _entries(self) -> list[Any]:
        wanted = {*_FUNCTIONS, *_CALL_SITES, "DW_TAG_variable"}
        return [entry for entry in self._unit.iter_DIEs() if entry.tag in wanted]

    @property
    def name(self) -> str:
        return text_of(value_of(self._top, "DW_AT_name"))

    @property
    def source(self) -> str:
        return tidy_path(text_of(value_of(self._top, "DW_AT_comp_dir")), self.name)

    def statements(self) -> Iterator[tuple[int, str, int]]:
        """Where each one's code starts, with its file and line. Zero if the linker dropped it."""
        file, is_kept = cache(self._file), None
        for entry in self._program.get_entries() if self._program else ():
            if (state := entry.state) is None:
                continue
            if is_kept is None:
                is_kept = state.address > 0
            if state.end_sequence:
                is_kept = None
            elif state.is_stmt:
                yield state.address if is_kept else 0, file(state.file), state.line

    def places(self, address: int) -> list[Place]:
        """The function at an address, and then each one that it is inlined into."""
        file, line = self._line(address)
        places = []
        for function in reversed(self._functions_at(address)):
            places.append(Place(qualified_name(function), file, line))
            file = self._file(value_of(function, "DW_AT_call_file"))
            line = value_of(function, "DW_AT_call_line") or 0
        return places or [Place("", file, line)]

    def callee(self, return_address: int) -> str:
        """The function that a call names, if the compiler wrote that down."""
        for entry in self._entries:
            at, origin = _CALL_SITES.get(entry.tag, ("", ""))
            if origin in entry.attributes and value_of(entry, at) == return_address:
                name = qualified_name(entry.get_DIE_from_attribute(origin))
                return name.removeprefix("__builtin_")
        return ""

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        return list(self._ranges(self._top))

    def definition(self, name: str) -> Place | None:
        """Where a function or a variable is defined, by its symbol or its name."""
        for entry in self._entries:
            if entry.tag not in ("DW_TAG_subprogram", "DW_TAG_variable"):
                continue
            names = (text_of(inherited(entry, key)) for key in ("DW_AT_linkage_name", "DW_AT_name"))
            if "DW_AT_declaration" not in entry.attributes and name in names:
                file = self._file(inherited(entry, "DW_AT_decl_file"))
                return Place(qualified_name(entry), file, inherited(entry, "DW_AT_decl_line") or 0)
        return None

    def variable_type(self, name: str) -> Any:
        """The entry for the type of the first variable of that name, or None."""
        named = (each for each in self._entries if text_of(value_of(each, "DW_AT_name")) == name)
        return next((type_of(each) for each in named if each.tag == "DW_TAG_variable"), None)

    def short_enums_in_memory(self) -> Iterator[Place]:
        """Those under four bytes that are in a struct or an array, where their size matters."""
        for entry in self._unit.iter_DIEs():
            if entry.tag in ("DW_TAG_member", "DW_TAG_array_type", "DW_TAG_pointer_type"):
                held = unqualified(type_of(entry))
                if held and held.tag == "DW_TAG_enumeration_type" and _is_short_enum(held):
                    name = text_of(
                        value_of(held, "DW_AT_name") or value_of(type_of(entry), "DW_AT_name")
                    )
                    file = self._file(value_of(held, "DW_AT_decl_file"))
                    yield Place(name, file, value_of(held, "DW_AT_decl_line") or 0)

    def _line(self, address: int) -> tuple[str, int]:
        previous = None
        for entry in self._program.get_entries() if self._program else ():
            if (state := entry.state) is None:
                continue
            if previous and previous.address <= address < state.address:
                return self._file(previous.file), previous.line
            previous = None if state.end_sequence else state
        return "", 0

    def _file(self, number: int | None) -> str:
        if number is None or self._program is None:
            return ""
        header, base = self._program.header, text_of(value_of(self._top, "DW_AT_comp_dir"))
        files, folders = (
            header["file_entry"],
            [text_of(each) for each in header["include_directory"]],
        )
        if header["version"] < 5:  # Both tables count from 1.
            files, folders = [None, *files], ["", *folders]
        if number >= len(files) or files[number] is None:
            return ""
        entry = files[number]
        # Folder 0 is the compiler's own, which is `base` again.
        folder = folders[entry.dir_index] if entry.dir_index else ""
        path = tidy_path(base, folder, text_of(entry.name))
        is_merged = text_of(value_of(self._top, "DW_AT_name")) == MERGED_UNIT
        return _BUILD_FOLDER.sub("", path) if is_merged else path

    def _functions_at(self, address: int) -> list[Any]:
        """Outermost first."""
        holding = [
            entry
            for entry in self._entries
            if entry.tag in _FUNCTIONS
            and any(low <= address < high for low, high in self._ranges(entry))
        ]
        # A lambda is described inside the function that it is written in, but is not part of it.
        starts = [i for i, entry in enumerate(holding) if entry.tag == "DW_TAG_subprogram"]
        return holding[starts[-1] :] if starts else holding

    def _ranges(self, entry: Any) -> Iterator[tuple[int, int]]:
        attributes = entry.attributes
        if "DW_AT_ranges" in attributes:
            base = value_of(self._top, "DW_AT_low_pc") or 0
            lists = self._unit.dwarfinfo.range_lists()
            for each in lists.get_range_list_at_offset(value_of(entry, "DW_AT_ranges"), self._unit):
                if hasattr(each, "base_address"):
                    base = each.base_address
                else:
                    shift = 0 if each.is_absolute else base
                    yield each.begin_offset + shift, each.end_offset + shift
        elif "DW_AT_low_pc" in attributes and "DW_AT_high_pc" in attributes:
            low, high = value_of(entry, "DW_AT_low_pc"), attributes["DW_AT_high_pc"]
            yield low, high.value + (0 if high.form.startswith("DW_FORM_addr") else low)


def type_of(entry: Any) -> Any:
    has_type = entry is not None and "DW_AT_type" in entry.attributes
    return entry.get_DIE_from_attribute("DW_AT_type") if has_type else None


def unqualified(entry: Any, keeping: str = "") -> Any:
    """The type behind any typedefs and qualifiers, but for the tag in `keeping`."""
    while entry is not None and entry.tag in _TRANSPARENT and entry.tag != keeping:
        entry = type_of(entry)
    return entry


def _is_short_enum(entry: Any) -> bool:
    """In C++, one that names its own type is the same size everywhere."""
    named = type_of(entry)
    is_fixed = "DW_AT_enum_class" in entry.attributes or (named and named.tag == "DW_TAG_typedef")
    return value_of(entry, "DW_AT_byte_size") < 4 and not is_fixed


def value_of(entry: Any, key: str) -> Any:
    return entry.attributes[key].value if key in entry.attributes else None


def text_of(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def origins(entry: Any) -> Iterator[Any]:
    """An entry, and those that it takes its name from."""
    for _ in range(_LONGEST_ORIGIN_CHAIN):
        yield entry
        links = {"DW_AT_abstract_origin", "DW_AT_specification"} & entry.attributes.keys()
        if not links:
            return
        entry = entry.get_DIE_from_attribute(min(links))


def inherited(entry: Any, key: str) -> Any:
    return next((value_of(each, key) for each in origins(entry) if key in each.attributes), None)


def qualified_name(entry: Any) -> str:
    *_, declared = origins(entry)
    names = [text_of(inherited(entry, "DW_AT_name"))]
    while (declared := declared.get_parent()) and declared.tag in _NAMED_SCOPES:
        names.insert(0, text_of(value_of(declared, "DW_AT_name")))
    return "::".join(filter(None, names))
