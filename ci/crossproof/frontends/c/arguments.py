"""The arguments of a function's call, as C and as C++."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from crossproof.config.signature import NULL, DeclaredSignature, number_in
from crossproof.frontends.c import constants
from crossproof.tensors.spec import TensorSpec, is_float, numpy_dtype

_FLOAT = np.finfo(np.float32)
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Argument:
    kind: Literal["pointer", "flag", "integer", "real", "name"]
    """A flag is a number that a bool can hold."""
    c: str
    cxx: str
    probe: str
    """C that a parameter takes with no warning only if it suits this argument."""
    need: str
    """What it asks of its parameter. A compiler's error quotes the line that has this."""
    input: int | None = None
    """Its position among the inputs that the harness fills."""


def c_type(dtype: str, *, cxx: bool = False) -> str:
    names = {"float32": "float", "float64": "double", "bool": "bool" if cxx else "_Bool"}
    return names.get(dtype, f"{dtype}_t")


def arguments_of(signature: DeclaredSignature, held: Collection[int]) -> list[Argument]:
    """`held` are the positions of the inputs that are constants."""
    fed = [index for index in range(len(signature.inputs)) if index not in held]
    tensors = []
    for index, spec in enumerate(signature.inputs):
        position = None if index in held else fed.index(index)
        at = constants.pointer(index, spec) if index in held else f"crossproof_inputs[{position}]"
        make = _by_value if spec.by_value else _by_address
        tensors.append(make(spec, spec.name or f"input {index}", at, position))
    tensors += (
        _by_address(spec, spec.name or f"output {index}", f"crossproof_outputs[{index}]", None)
        for index, spec in enumerate(signature.outputs)
        if not spec.returned
    )
    named = dict(zip((each.name for each in signature.passed), tensors, strict=True))
    return [named.get(text) or _fixed(text) for text in signature.arguments] or tensors


def literal(number: int | float) -> str:
    if number == -(2**63) and isinstance(number, int):
        return f"({number + 1} - 1)"  # C negates a literal, and this one's has no signed type.
    return f"{number!r}{'u' if isinstance(number, int) and number >= 2**63 else ''}"


def _by_address(spec: TensorSpec, title: str, address: str, position: int | None) -> Argument:
    is_scalar_input = position is not None and not spec.shape
    remedy = "give it `by_value: true`" if is_scalar_input else "see `arguments`"
    return Argument(
        kind="pointer",
        c=address,
        cxx=f"crossproof::argument<{numpy_dtype(spec.dtype).itemsize}>{{{address}}}",
        probe="(void *)&crossproof_any",
        need=f"{title} is passed as a pointer. If the function takes a number here, {remedy}",
        input=position,
    )


def _by_value(spec: TensorSpec, title: str, address: str, position: int | None) -> Argument:
    dtype = spec.dtype
    return Argument(
        kind="flag" if dtype == "bool" else "real" if is_float(dtype) else "integer",
        c=f"*(const {c_type(dtype)} *){address}",
        cxx=f"{{*static_cast<const {c_type(dtype, cxx=True)} *>({address})}}",
        probe=f"*(const {c_type(dtype)} *)crossproof_any",
        need=f"{title} is passed by value, so its parameter must hold any {dtype}",
        input=position,
    )


def _fixed(text: str) -> Argument:
    if text == NULL:
        need = "`arguments` has NULL here, so the parameter must be a pointer"
        return Argument("name", "(void *)0", "nullptr", "(void *)0", need)
    need = f"`arguments` has {text} here, so the parameter must be able to hold it"
    number = number_in(_TRUTH.get(text, text))
    if number is None:
        probe = text if text[0] == "&" else f"_Generic({text}, double: 0.5, default: {text})"
        return Argument("name", text, f"{{{text}}}", probe, need)
    written = literal(number)
    if number in (0, 1):
        # A plain 0 would also pass for a pointer.
        cxx = written if isinstance(number, float) else str(bool(number)).lower()
        return Argument("flag", written, f"{{{cxx}}}", f"(_Bool){{{int(number)}}}", need)
    if isinstance(number, int):
        return Argument("integer", written, f"{{{written}}}", written, need)
    kind: Literal["integer", "real"] = "integer" if number.is_integer() else "real"
    return Argument(kind, written, f"{{{written}}}", _as_a_float_has_it(number), need)


def _as_a_float_has_it(number: float) -> str:
    """A float may round 0.1, but may not make it zero or infinite."""
    if not float(_FLOAT.smallest_subnormal) <= abs(number) <= float(_FLOAT.max):
        return repr(number)
    return repr(float(np.float32(number))) if number.is_integer() else "0.5"
