"""An operator for the library whose C is one statement of ours."""

from dataclasses import dataclass
from typing import Any

from emx_onnx_cgen.ir.op_base import OpBase


@dataclass(frozen=True)
class OwnKernel(OpBase):  # type: ignore[misc]
    __io_inputs__ = ("inputs",)
    __io_outputs__ = ("output",)
    inputs: tuple[str, ...]
    output: str
    statement: str
    """In terms of `in0`, `in1` and so on, and `out`."""
    is_elementwise: bool

    def emit(self, emitter: Any, ctx: Any) -> str:
        name = emitter.op_function_name(emitter.require_emit_state().model, ctx.op_index)
        inputs = "".join(f"const void *in{index}, " for index in range(len(self.inputs)))
        return f"EMX_NODE_FN void {name}({inputs}void *out) {{\n    {self.statement}\n}}"


def lower_own_kernel(graph: Any, node: Any) -> OwnKernel:
    statement, is_elementwise = node.attrs["statement"].decode(), node.attrs["is_elementwise"]
    return OwnKernel(tuple(node.inputs), node.outputs[0], statement, bool(is_elementwise))
