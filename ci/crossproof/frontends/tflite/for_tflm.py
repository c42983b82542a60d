"""The `prepare` command of `engine: tflm`: lists a model's operators, and sizes its arena.

Its first argument is the schema's Python file.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from crossproof.base.errors import UsageError
from crossproof.base.schema import Size
from crossproof.config.project import Model
from crossproof.formats.jobs import LayerReference, Prepared, PrepareJob
from crossproof.frontends import c_values
from crossproof.frontends.own_kernels import read_kernels
from crossproof.frontends.serve import Unsupported, serve
from crossproof.frontends.tflite.graph import Operator, TfliteModel
from crossproof.frontends.tflite.network import network_of
from crossproof.frontends.tflite.reader import read_model
from crossproof.frontends.tflite.schedule import schedule
from crossproof.frontends.tflite.schema import load_schema, names_in
from crossproof.frontends.tflite.signature import signature_of
from crossproof.tensors.spec import MAX_TENSOR_BYTES

SOURCE = "operators.cpp"

_EXAMPLE = "options: {kernels: {CONV_2D: tflite::Register_CONV_2D_INT8}}"
_LEAST_ARENA = 1024
_FUNCTION = re.compile(r"(?:[A-Za-z_]\w*::)*[A-Za-z_]\w*", re.ASCII)
# The resolver's methods that do not follow from an operator's name.
_METHODS = {
    "BATCH_MATMUL": "BatchMatMul",
    "CUMSUM": "CumSum",
    "PADV2": "PadV2",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "UnidirectionalSequenceLSTM",
    "CIRCULAR_BUFFER": "CircularBuffer",
    "TFLM_DECODE": "Decode",
    "TFLite_Detection_PostProcess": "DetectionPostprocess",
    "ethos-u": "EthosU",
}


def prepare(schema: Any, job: PrepareJob, folder: Path) -> Prepared:
    model = read_model(Path(job.path), schema)
    every = [each for graph in model.subgraphs for each in graph.operators]
    kinds = {each.name: each for each in every}
    kernels = _kernels(job.settings, kinds)
    variables = {
        (each.options.get("container") or b"", each.options.get("sharedName"))
        for each in every
        if each.name == "VAR_HANDLE"
    }
    source = _source(schema, kinds, kernels, _arena_size(job.settings, model), len(variables))
    (folder / SOURCE).write_text("\n".join(source), encoding="ascii")
    # The signal library's custom operators hold earlier frames.
    has_state = any(each.is_custom or any(t.is_variable for t in each.given) for each in every)
    return Prepared(
        signature=signature_of(model),
        sources=(SOURCE,),
        keeps_state=has_state or bool(variables),
        network=network_of(model.subgraphs[0], schedule(model).main, kernels),
        layer_reference=LayerReference(by="command", name="TFLite Micro"),
        traces_uncounted=True,
    )


def _kernels(settings: Model, kinds: Mapping[str, Operator]) -> dict[str, str]:
    kernels = read_kernels(settings, "tflm engine", kinds, _EXAMPLE, other_options=("arena",))
    for operator, function in kernels.items():
        if not (isinstance(function, str) and _FUNCTION.fullmatch(function)):
            problem = f"The kernel for {operator} must be a function's name, not {function!r}."
            raise UsageError(problem, f"Write {_EXAMPLE}.")
    return kernels


def _arena_size(settings: Model, model: TfliteModel) -> int:
    """By default more than enough, since only what is used counts as RAM."""
    if (written := settings.options.get("arena")) is not None:
        try:
            if _LEAST_ARENA <= (size := TypeAdapter(Size).validate_python(written)) <= 1 << 30:
                return int(size)
        except ValidationError:
            pass
        raise UsageError(f"`arena` is {written!r}.", "Give a size from 1 KiB to 1 GiB.")
    operators = [each for graph in model.subgraphs for each in graph.operators]
    tensors = {t for each in operators for t in (*each.given, *each.outputs) if t.is_plain}
    tensors |= {each for each in model.subgraphs[0].inputs if each.is_plain}
    # A kernel may keep its weights in another order, and work in 64-bit sums.
    scratch = 8 * max((each.count for each in tensors), default=0)
    records = 1024 * len(operators) + 256 * len(tensors) + (64 << 10)
    return min(sum(each.size for each in tensors) + scratch + records, MAX_TENSOR_BYTES)


def _source(
    schema: Any,
    kinds: Mapping[str, Operator],
    kernels: Mapping[str, str],
    arena: int,
    variables: int,
) -> Iterator[str]:
    # By number, since an older TFLite Micro may not know the name.
    codes = {name: code for code, name in names_in(schema.BuiltinOperator).items()}
    yield '#include "crossproof_tflm.h"'
    yield '#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"\n'
    for name, function in kernels.items():
        if "::" not in function:  # As the resolver takes them.
            yield f"TFLMRegistration {'*' * kinds[name].is_custom}{function}();"
    yield f"const size_t crossproof::arena_size = {arena};"
    yield f"const int crossproof::variable_count = {variables};\n"
    yield "const tflite::MicroOpResolver *crossproof::add_operators() {"
    yield f"    static tflite::MicroMutableOpResolver<{max(len(kinds), 1)}> resolver;"
    yield "    int problems = 0;"
    for number, (name, operator) in enumerate(sorted(kinds.items())):
        if not (operator.is_custom or name in codes):
            raise Unsupported(f"It has {name}, which is newer than the schema that crossproof has.")
        text, kernel = c_values.string(name), f"{kernels[name]}()" if name in kernels else ""
        if kernel and operator.is_custom:
            yield f"    resolver.AddCustom({text}, {kernel});"
        elif kernel:
            yield f"    resolver.Add{_method(operator)}({kernel});"
        elif _FUNCTION.fullmatch(method := f"Add{_method(operator)}"):
            yield f"    CROSSPROOF_ADD(resolver, {method}());"
        is_custom = str(operator.is_custom).lower()
        key = text if operator.is_custom else f"tflite::BuiltinOperator({codes[name]})"
        yield f"    problems |= watch<{number}>(resolver.FindOp({key}), {text}, {is_custom});"
    yield "    return problems ? nullptr : &resolver;\n}\n"


def _method(operator: Operator) -> str:
    if operator.name in _METHODS:
        return _METHODS[operator.name]
    if operator.is_custom:
        return operator.name.removeprefix("Signal") if operator.name.startswith("Signal") else "-"
    return operator.name.title().replace("_", "")


if __name__ == "__main__":
    serve(PrepareJob, partial(prepare, load_schema(Path(sys.argv[1]))), skip=1)
