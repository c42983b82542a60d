"""What a program's own declarations say, as an image's debug information has them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crossproof.formats.bundle.manifest import Finding
from crossproof.judge.diagnose.dwarf import CompilationUnit, type_of, unqualified
from crossproof.judge.diagnose.places import Place
from crossproof.judge.diagnose.symbols import Symbols, consult
from crossproof.records import Stream
from crossproof.tensors.spec import InputSpec

CONST_REMEDY = (
    "Its caller may keep it in flash, or use it again. Work on a copy, or drop the `const`."
)
_CONST = "DW_TAG_const_type"


def changed_const_input(image: Path, stream: Stream, parameters: Sequence[int]) -> int | None:
    """The first input that a call changed, though the function takes it as a pointer to const."""
    changed = [i for each in stream.after_calls for i in each.changed_inputs if i < len(parameters)]
    if not changed:
        return None
    is_const: list[bool] = consult(image, _const_parameters, [])
    declared = (i for i in changed if parameters[i] < len(is_const) and is_const[parameters[i]])
    return next(declared, None)


def const_input_finding(index: int, spec: InputSpec, where: str = "") -> Finding:
    name = f" ({spec.name})" if spec.name else ""
    message = (
        f"Fault: input {index}{name} is declared const, and was changed{where}.\n{CONST_REMEDY}"
    )
    return Finding(check="memory", message=message)


def _const_parameters(symbols: Symbols) -> list[bool]:
    unit = symbols.unit_of("crossproof_engine_run")
    pointer = unqualified(unit and unit.variable_type("crossproof_function"))
    children = unqualified(type_of(pointer)).iter_children()
    return [_points_to_const(each) for each in children if each.tag == "DW_TAG_formal_parameter"]


def _points_to_const(parameter: Any) -> bool:
    held = unqualified(type_of(unqualified(type_of(parameter))), keeping=_CONST)
    while held is not None and held.tag == "DW_TAG_array_type":
        held = unqualified(type_of(held), keeping=_CONST)
    return held is not None and held.tag == _CONST


def short_enum_hint(image: Path) -> list[str]:
    def find(symbols: Symbols) -> Place | None:
        units: Iterable[CompilationUnit] = map(CompilationUnit, symbols.dwarf.iter_CUs())
        own = (unit for unit in units if not Place(file=unit.name).is_support)
        places = (place for unit in own for place in unit.short_enums_in_memory())
        return next(
            (p for p in places if p.is_program and not p.file.startswith("crossproof/")), None
        )

    if (enum := consult(image, find, None)) is None:
        return []
    return [
        f"This target has short enums: {enum.function or 'the enum'} at {enum.position} takes one "
        "byte, or as few as hold it, and four on the host. That moves the fields of a struct that "
        "holds it. Where the layout matters, use a fixed-width type."
    ]
