"""Writes the C that calls each function of a library, so that only the compiler knows the ABI."""

from crossproof.formats.interface import RECORDS, CType, Interface

_FLOATS = {4: "float", 8: "double"}


def thunks_source(interface: Interface) -> str:
    """Functions of one shape share a thunk."""
    writer, declarations, rows = _Writer(interface), [], []
    for index, symbol in enumerate(interface.symbols):
        ctype = interface.types[symbol.type]
        is_function = ctype.kind == "function"
        is_callable = is_function and not interface.why_uncallable(ctype)
        is_code = is_function and not symbol.is_indirect
        declared = f"void symbol_{index}(void)" if is_code else f"char symbol_{index}[]"
        declarations.append(f'extern {declared} __asm__("{symbol.linker_name}");')
        thunk = f"&thunk_{writer.thunk(ctype)}" if is_callable else "NULL"
        rows.append(f"    {{{thunk}, (const void *)symbol_{index}, {int(symbol.is_indirect)}}},")
    return "\n".join(
        [
            '#include "crossproof_calls.h"',
            *writer.lines,
            *declarations,
            "const crossproof_symbol crossproof_symbols[] = {",
            *rows,
            "    {NULL, NULL, 0}};",
            f"const size_t crossproof_symbol_count = {len(rows)};\n",
        ]
    )


class _Writer:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self.lines: list[str] = []
        self._records: dict[str, str] = {}
        self._thunks: dict[str, int] = {}

    def thunk(self, function: CType) -> int:
        types, agrees = self._interface.types, ["1"]
        *offsets, result_at = self._interface.frame(function)[0]
        result = self._name(types[function.target], agrees)
        names = [self._name(types[each.type], agrees) for each in function.members]
        arguments = (f"*({name} *)(frame + {at})" for name, at in zip(names, offsets, strict=True))
        callee = f"(({result} (*)({', '.join(names) or 'void'}))crossproof_callee)"
        store = "" if result == "void" else f"*({result} *)(frame + {result_at}) = "
        body = (
            "    unsigned char *const frame = crossproof_frame;\n"
            f"    if (!({' && '.join(agrees)}))\n        return 1;\n"
            f"    {store}{callee}({', '.join(arguments)});\n    return 0;\n"
        )
        if body not in self._thunks:
            number = self._thunks[body] = len(self._thunks)
            self.lines.append(f"int crossproof_call_{number}(void) {{\n{body}}}")
            self.lines.append(
                f"static crossproof_thunk thunk_{number} = {{crossproof_call_{number}, 0, 0, 0}};"
            )
        return self._thunks[body]

    def _name(self, ctype: CType, agrees: list[str]) -> str:
        """A type that is passed as `ctype` is, provided that all in `agrees` holds."""
        if ctype.kind in RECORDS:
            return self._record(ctype, agrees)
        if ctype.kind in ("int", "uint"):
            return f"{ctype.kind}{8 * ctype.size}_t"
        if ctype.kind == "float":
            return _FLOATS.get(ctype.size, ctype.base_name)
        if ctype.kind == "complex":
            return f"{_FLOATS[ctype.size // 2]} _Complex"
        return {"void": "void", "bool": "_Bool", "pointer": "void *"}[ctype.kind]

    def _record(self, ctype: CType, agrees: list[str]) -> str:
        types, fields = self._interface.types, []
        for index, member in enumerate(ctype.members):
            held = types[member.type]
            element, bound = held, ""
            if held.kind == "array":
                element, bound = types[held.target], f"[{held.count}]"
            fields.append(f"{self._name(element, agrees)} field_{index}{bound};")
        definition = f"{ctype.kind} {{ {' '.join(fields)} }}"
        if definition not in self._records:
            self._records[definition] = f"record_{len(self._records)}"
            self.lines.append(f"typedef {definition} {self._records[definition]};")
        name = self._records[definition]
        agrees.append(f"sizeof({name}) == {ctype.size}")
        agrees += (
            f"offsetof({name}, field_{i}) == {m.offset}" for i, m in enumerate(ctype.members)
        )
        return name
