"""Has the library write its C with our weights, arena, layer numbers and traces in it."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from emx_onnx_cgen.codegen.c_emitter import CEmitter
from emx_onnx_cgen.compiler import ConstTensor, ensure_supported_dtype
from emx_onnx_cgen.ir.ops import (
    BatchNormOp,
    BinaryOp,
    ClipOp,
    IdentityOp,
    ReshapeOp,
    TransposeOp,
    UnaryOp,
)

from crossproof.frontends.onnx.emx.corrections import corrected_templates
from crossproof.frontends.onnx.emx.own_kernel import OwnKernel
from crossproof.frontends.onnx.graphs import DTYPE_NAMES
from crossproof.frontends.onnx.halves import ROUND_TO
from crossproof.frontends.onnx.memory import Layout, Operation, Sharing, plan_layout
from crossproof.frontends.onnx.stored_weights import StoredWeight
from crossproof.frontends.onnx.structure import layer_of
from crossproof.tensors.layers import NO_LAYER, ArenaPlan, ArenaTensor
from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK, MAX_TENSOR_BYTES, Array, TensorSpec

TRACE_NEXT = "crossproof_trace_next"
ARENA = "crossproof_model_arena"

# Up to here a constant stays readable, and the C compiler can fold it.
_LITERAL_ELEMENTS = 64


class _Unlisted(tuple[()]):
    """Takes the place of a constant's elements, each of which would be an object of Python's."""

    array: Array


def lowered_constants(graph: Any) -> tuple[Any, ...]:
    """In place of the library's own."""
    used = {value.name for value in graph.outputs}.union(*(node.inputs for node in graph.nodes))
    constants = []
    for each in (each for each in graph.initializers if each.name in used):
        dtype = ensure_supported_dtype(each.type.dtype)
        array = each.data.astype(dtype.np_dtype, copy=False)
        data: tuple[Any, ...]
        if array.size > _LITERAL_ELEMENTS and _is_plain(dtype):
            data = _Unlisted()
            data.array = array
        else:
            data = tuple(array.ravel().tolist())
        constants.append(ConstTensor(name=each.name, shape=each.type.shape, data=data, dtype=dtype))
    return tuple(constants)


@dataclass(frozen=True)
class _LazyTemplate:
    load: Callable[[], Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.load(), name)


class Emitter(CEmitter):  # type: ignore[misc]
    """The library's emitter, with its private methods overridden where it has no option."""

    def __init__(self) -> None:
        # Zero keeps temporaries off the heap and weights in the source. The heap code returns
        # silently when malloc fails, and the weight loader needs a file system.
        super().__init__(None, large_temp_threshold_bytes=0, large_weight_threshold=0)
        self._env.loader = corrected_templates(self._env)
        # It would compile all of its 170 templates for a model that uses five.
        load = self._env.get_template
        self._env.get_template = lambda *args: _LazyTemplate(partial(load, *args))

    def begin(self, numbers: Mapping[str, int], check: Callable[[Any, bool], None]) -> None:
        """For each model. `check` gets it as lowered, and whether a dimension is dynamic."""
        self._numbers, self._check = numbers, check
        self.weights: list[StoredWeight] = []
        self.traced: list[tuple[int, TensorSpec]] = []
        self.arena = ArenaPlan(size=0, steps=(), tensors=())

    def emit_model(self, model: Any, **options: Any) -> str:
        self._check(model, bool(options["variable_dim_inputs"] or options["variable_dim_outputs"]))
        return str(super().emit_model(model))

    # The original copies the model's own text into the comment, where a `*/` would become code.
    @staticmethod
    def _emit_header_comment(header: Any) -> str:
        return "/* The operators and the entry point are from emx-onnx-cgen. */"

    def _emit_constant_declarations(self, constants: Any) -> str:
        return ""

    def _emit_constant_definitions(self, constants: Any, *, storage_prefix: str = "") -> str:
        small = []
        for constant in constants:
            if isinstance(constant.data, _Unlisted):
                self.weights.append(self._stored(constant))
            else:
                small.append(constant)
        return str(super()._emit_constant_definitions(tuple(small), storage_prefix="static const"))

    def _stored(self, constant: Any) -> StoredWeight:
        c_type = constant.dtype.c_type.replace("bool", "_Bool")
        declaration = f"{c_type} values{self._array_suffix(constant.shape)}"
        return StoredWeight(constant.name, declaration, constant.data.array)

    def _emit_model_wrapper(self, model: Any, ops: Any, temporaries: Any, **named: Any) -> str:
        """Put its tensors in the arena, and surround each operator's call with our statements."""
        sizes = {each.name: size for each in temporaries if (size := self._fixed_size(each))}
        others = tuple(each for each in temporaries if each.name not in sizes)
        wrapper = super()._emit_model_wrapper(model, ops, others, **named)
        first, *lines = wrapper.rstrip().removesuffix("}").splitlines()
        by_function = {line.strip().partition("(")[0]: at for at, line in enumerate(lines)}
        functions = [self.op_function_name(model, position) for position in range(len(ops))]
        if missing := set(functions) - by_function.keys():
            raise ValueError(f"this version's entry point does not call {min(missing)}")

        places = [by_function[each] for each in functions]
        steps = list(zip(ops, model.node_infos, places, strict=True))
        operations = [self._operation(op, node, lines[at]) for op, node, at in steps]
        layout = plan_layout(operations, sizes, set(model.output_names))
        for time, (op, node, at) in enumerate(steps):
            call = [] if time in layout.skipped else [lines[at]]
            entering = _entering(layer_of(node.name or ""))
            lines[at] = "\n".join([entering, *call, *self._after(op, node)])
        self.arena = self._described(layout, model.node_infos)
        pointers = (_pointer(name, layout) for name in sizes)
        return "\n".join([f"static {first}", *pointers, *lines, _entering(None), "}"])

    def _fixed_size(self, temporary: Any) -> int:
        """Zero for what stays on the stack: a sequence, text, or a size that only the run knows."""
        is_fixed = not (temporary.is_sequence or self.dim_names_for(temporary.name))
        if not (is_fixed and _is_plain(temporary.dtype) and min(temporary.shape, default=1) > 0):
            return 0
        return int(math.prod(temporary.shape) * temporary.dtype.np_dtype.itemsize)

    def _operation(self, op: Any, node: Any, call: str) -> Operation:
        """What it reads is taken from its call, which no kind of operator can leave out."""
        writes = [name for name, _, _ in self._op_outputs(op)]
        reads = [name for name in re.findall(r"\w+", call) if name not in writes]
        sharing = Sharing.NONE if ROUND_TO in node.attrs else self._sharing(op)
        if sharing is Sharing.NONE:
            return Operation(reads, writes)
        inputs = op.input_names[:1] if sharing is Sharing.VIEW else filter(None, op.input_names)
        result = self._traceable(writes[0])
        alike = [
            name
            for name in inputs
            if result and (spec := self._traceable(name))
            if (spec.dtype, spec.size) == (result.dtype, result.size)
        ]
        return Operation(reads, writes, sharing, alike)

    def _sharing(self, op: Any) -> Sharing:
        if isinstance(op, TransposeOp):
            moved = [axis for axis in op.perm if self.ctx_shape(op.input0)[axis] > 1]
            return Sharing.VIEW if moved == sorted(moved) else Sharing.NONE
        if isinstance(op, ReshapeOp | IdentityOp):
            return Sharing.VIEW
        is_elementwise = (
            isinstance(op, UnaryOp | BinaryOp | ClipOp)
            or (isinstance(op, BatchNormOp) and not op.training_mode)
            or (isinstance(op, OwnKernel) and op.is_elementwise)
        )
        return Sharing.IN_PLACE if is_elementwise else Sharing.NONE

    def _described(self, layout: Layout, nodes: Any) -> ArenaPlan:
        layers = (layer_of(node.name or "") for node in nodes)
        tensors = (
            ArenaTensor(name=self._ctx_name(name), offset=offset, **vars(block))
            for name, (offset, block) in layout.blocks.items()
        )
        steps = tuple(NO_LAYER if each is None else each for each in layers)
        return ArenaPlan(size=layout.size, steps=steps, tensors=tuple(tensors))

    def _after(self, op: Any, node: Any) -> list[str]:
        """Statements for when an operator's results, `op.output_names` in C, are complete."""
        statements = []
        if ROUND_TO in node.attrs:
            result, dtype = op.output_names[0], DTYPE_NAMES[node.attrs[ROUND_TO]]
            count = math.prod(self.ctx_shape(result))
            statements.append(f"    crossproof_round_to_{dtype}((float *){result}, {count});")
        for result in filter(None, op.output_names):
            number = self._numbers.get(self._ctx_name(result))
            if number is not None and (spec := self._traceable(result)):
                self.traced.append((number, spec))
                statements.append(f"    {TRACE_NEXT}({result});")
        return statements

    def _traceable(self, result: str) -> TensorSpec | None:
        dtype, shape = self.ctx_dtype(result), tuple(self.ctx_shape(result))
        if not _is_plain(dtype) or self.dim_names_for(result) or len(shape) > MAX_RANK:
            return None
        size = math.prod(shape) * dtype.np_dtype.itemsize
        fits = min(shape, default=1) > 0 and size <= MAX_TENSOR_BYTES
        return TensorSpec(dtype=dtype.np_dtype.name, shape=shape) if fits else None


# This too copies the model's text. It is called on the class, so a subclass cannot replace it.
CEmitter._emit_node_comment = staticmethod(lambda node, _: f"/* {node.op_type} */")


def _pointer(name: str, layout: Layout) -> str:
    home = layout.homes[name]
    address = f"{ARENA} + {layout.blocks[home][0]}" if home in layout.blocks else home
    return f"    void *const {name} = (void *)({address});"


def _entering(layer: int | None) -> str:
    return f"    crossproof_layer = {'CROSSPROOF_NO_LAYER' if layer is None else layer};"


def _is_plain(dtype: Any) -> bool:
    return not dtype.is_typedef_float and dtype.np_dtype.name in DTYPE_CODES
