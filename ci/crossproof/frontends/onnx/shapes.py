"""Works out the type and shape of every tensor, starting from those of the inputs."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.frontends.onnx.data_dependent_shapes import SIZED_BY_DATA, unsteady_shapes
from crossproof.frontends.onnx.folding import fold_shape_arithmetic
from crossproof.frontends.onnx.graphs import (
    Index,
    Shape,
    all_names,
    fresh_name,
    replace,
    static_shape,
    true_inputs,
    with_nested,
)
from crossproof.frontends.onnx.loading import EXPORT_AGAIN
from crossproof.frontends.onnx.ranges import input_ranges
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.generated import Range, pinned
from crossproof.tensors.spec import DTYPE_CODES, Array, InputSpec, is_float, numpy_dtype

FIXED_SHAPES = (
    "The runner needs shapes that follow from the shapes of the inputs alone. "
    "If an integer input steers them, pin it with `ranges: {NAME: VALUE}`."
)
# Each round goes over the whole model, and a deep one could take a round for every layer. One trial
# run settles the rest.
_FOLDING_ROUNDS = 8


def pin_dims(graph: onnx.GraphProto, sizes: Mapping[str, int]) -> None:
    """Size each dynamic input dimension: by `INPUT:AXIS`, else by its name, else as 1."""
    dynamic = {
        f"{value.name}:{axis}": dim
        for value in true_inputs(graph)
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
        if not dim.HasField("dim_value") or dim.dim_value < 0
    }
    known = {*dynamic, *(dim.dim_param for dim in dynamic.values() if dim.dim_param)}
    for key in sizes:
        if key not in known:
            raise UsageError(
                f"`dims` sets '{key}', which is not a dynamic dimension of its inputs.",
                choices_remedy(key, known) if known else "It has none: remove `dims`.",
            )
    for key, dim in dynamic.items():
        dim.dim_value = sizes.get(key, sizes.get(dim.dim_param, 1))


def pin_inputs(graph: onnx.GraphProto, ranges: Mapping[str, Range]) -> None:
    """An input that `ranges` leaves one value is read from a constant, so it can steer shapes."""
    index, taken = Index.of(graph), all_names(graph)
    names = [value.name for value in graph.input]
    specs = [InputSpec(name=n, dtype=index.dtype(n), shape=index.shapes[n]) for n in names]
    constants = {}
    for position, value in pinned(specs, ranges).items():
        if not is_float(value.dtype.name):  # Folding is for integers.
            constants[names[position]] = name = fresh_name(f"{names[position]}_pinned", taken)
            graph.initializer.append(numpy_helper.from_array(value, name))
    for node in (each for top in graph.node for each in with_nested(top) if constants):
        replace(node.input, [constants.get(name, name) for name in node.input])


def resolve_shapes(model: onnx.ModelProto, *, resized: bool) -> onnx.ModelProto:
    """By inference and folding, then from what the file declares, then by watching ONNX Runtime.

    If `dims` has `resized` the inputs, the declared shapes may be those of another size.
    """
    declared = {} if resized else Index.of(model.graph).shapes
    del model.graph.value_info[:]
    for output in model.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    model = _folded(_infer(model))

    types = Index.of(model.graph).types
    usable = [name for name in _unresolved(model.graph) if name in declared and name in types]
    if usable:
        _record(model.graph, {name: (types[name], declared[name]) for name in usable})
        model = _folded(_infer(model, strict=False))

    while True:
        unknown = _unresolved(model.graph)
        # A few trial runs could agree on such a shape by chance.
        unsteady = unsteady_shapes(model.graph, set(unknown))
        steady = [name for name in unknown if name not in unsteady]
        problem = _probe(model, steady) if steady else ""
        # The shapes that it has seen may decide an `If`, whose branch then brings more.
        choices = _choices(model.graph)
        if not choices or _choices((model := _folded(model)).graph) == choices:
            break
    outputs = {output.name for output in model.graph.output}
    for name, (operator, source) in unsteady.items():
        # The generator has inference of its own, which may yet settle the other inner tensors.
        if name in outputs or operator in SIZED_BY_DATA:
            raise Unsupported(
                f"the shape of '{name}' depends on the values of input '{source}', "
                f"through {operator}.",
                FIXED_SHAPES,
            )
    index = Index.of(model.graph)
    for output in model.graph.output:
        name = output.name
        if name not in index.shapes or name not in index.types:
            raise Unsupported(f"output '{name}' has no fixed shape: {problem}.", FIXED_SHAPES)
        output.CopyFrom(helper.make_tensor_value_info(name, index.types[name], index.shapes[name]))
    return model


def _folded(model: onnx.ModelProto) -> onnx.ModelProto:
    for _ in range(_FOLDING_ROUNDS):
        if not (_may_gain_by_folding(model.graph) and fold_shape_arithmetic(model)):
            break
        # A branch that was chosen may break a rule that ONNX Runtime does not hold it to.
        model = _infer(model, strict=False)
    return model


def _choices(graph: onnx.GraphProto) -> int:
    return sum(each.op_type == "If" for node in graph.node for each in with_nested(node))


def _may_gain_by_folding(graph: onnx.GraphProto) -> bool:
    # The result of an `If` may have a shape while tensors in its branches do not.
    return bool(_unresolved(graph)) or any(node.op_type == "If" for node in graph.node)


def _infer(
    model: onnx.ModelProto, *, strict: bool = True, follow_values: bool = True
) -> onnx.ModelProto:
    try:
        return onnx.shape_inference.infer_shapes(
            model, check_type=strict, strict_mode=strict, data_prop=follow_values
        )
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        if follow_values:
            # ONNX follows every value as a vector, so refuses to add a column to a row.
            return _infer(model, strict=strict, follow_values=False)
        # Each later line is a consequence of the first.
        text = re.sub(r"\[\w+Error\] |Inference error\(s\): ", "", str(error).splitlines()[0])
        text = re.sub(r"\(op_type:(\w+), node name: layer(\d+)_\w*\)", r"node \2 (\1)", text)
        raise UsageError(
            f"its types or shapes do not fit together: {text}",
            f"If it has dynamic dimensions, they are 1 unless `dims` sets them. {EXPORT_AGAIN}",
        ) from error


def _unresolved(graph: onnx.GraphProto) -> list[str]:
    index = Index.of(graph)
    values = (*graph.value_info, *graph.output)
    others = {v.name for v in values if v.type.WhichOneof("value") not in (None, "tensor_type")}
    return [name for name in index.producers if name not in index.shapes and name not in others]


def _record(graph: onnx.GraphProto, found: Mapping[str, tuple[int, Shape]]) -> None:
    values = {name: helper.make_tensor_value_info(name, *kind) for name, kind in found.items()}
    for output in graph.output:
        if output.name in values:
            output.CopyFrom(values[output.name])
    outputs = {output.name for output in graph.output}
    inner = {value.name: value for value in graph.value_info} | values
    replace(graph.value_info, (value for name, value in inner.items() if name not in outputs))


def _probe(model: onnx.ModelProto, names: Sequence[str]) -> str:
    """Record the shapes that stay the same whatever the inputs. Returns why any others do not."""
    # Most models never get here, and need not wait for the import.
    from crossproof.frontends.onnx.session import NAME, RuntimeRefusal, Session

    watched = onnx.ModelProto()
    watched.CopyFrom(model)
    replace(watched.graph.output, (onnx.ValueInfoProto(name=name) for name in names))
    try:
        session = Session(watched)
    except RuntimeRefusal as error:
        return f"inference gives none, and {NAME} cannot load the model: {error}"

    seen: dict[str, set[tuple[int, Shape]]] = {name: set() for name in names}
    refusals = []
    for inputs in _trial_inputs(model.graph):
        try:
            arrays = session.run(inputs, names)
        except RuntimeRefusal as error:
            refusals.append(f"inference gives none, and {NAME} cannot run the model: {error}")
            continue
        for name, array in zip(names, arrays, strict=True):
            if array is not None:
                seen[name].add((DTYPE_CODES[array.dtype.name], array.shape))
    _record(model.graph, {name: min(kinds) for name, kinds in seen.items() if len(kinds) == 1})
    if refusals and not any(seen.values()):
        return refusals[0]
    return "it depends on the input's values"


def _trial_inputs(graph: onnx.GraphProto) -> Iterator[dict[str, Array]]:
    index, ranges = Index.of(graph), input_ranges(graph)
    generator = np.random.default_rng(0)
    for fill in (1, 0, None):
        inputs = {}
        for value in graph.input:
            dtype, shape = index.dtype(value.name), static_shape(value)
            low, high = ranges.get(value.name, (-1, 1) if is_float(dtype) else (0, 3))
            drawn = (
                generator.uniform(low, high, shape) if fill is None else np.full(shape or (), fill)
            )
            inputs[value.name] = np.asarray(np.clip(drawn, low, high)).astype(numpy_dtype(dtype))
        yield inputs
