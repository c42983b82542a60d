"""Mends emx-onnx-cgen where it refuses a valid node, or writes wrong C for one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jinja2
from emx_onnx_cgen import onnx_import
from emx_onnx_cgen.ir.ops import LstmOp
from emx_onnx_cgen.lowering import gru, rnn
from emx_onnx_cgen.lowering import slice as slicing

from crossproof.frontends.onnx.graphs import Shape, subgraphs
from crossproof.frontends.onnx.names import rename_values

_Edit = tuple[str, str]
"""A regular expression, which must match, and its replacement."""

# Going backwards, a step's result belongs at the time of its input.
_BY_TIME = (r"\[step\](\[dir\](?:\[b\])?\[h\] = h_new;)", r"[t]\1")
# As in ONNX Runtime, an empty sequence ends in a state of zeros.
_EMPTY_SEQUENCE = (
    r"(\{\{ output_y_[hc] \}\}\S+ = )([HC]_prev\[b\]\[h\]);",
    r"\1{% if input_sequence_lens %}{{ input_sequence_lens }}[b] <= 0 ? 0 : {% endif %}\2;",
)
# `clip` bounds what an activation is given, so it comes after the peepholes are added.
_CLIP_LAST = (
    (r"\{% if use_clip %\}", "{% if false %}"),
    (r"(?s)(\{\{ act_[fg] \}\})\(\s*(gate_.*?)\);", r"\1({% call clipped() %}\2{% endcall %});"),
    (
        r"\A",
        "{% macro clipped() %}{% if use_clip %}"
        "{{ caller() }} > {{ clip_literal }} ? {{ clip_literal }} : "
        "{{ caller() }} < -{{ clip_literal }} ? -{{ clip_literal }} : "
        "{% endif %}{{ caller() }}{% endmacro %}",
    ),
)
# ONNX Runtime's own operator: it quantises all steps of the input with one scale, and reverses each
# sequence within its length.
_QUANTISED = (
    (
        r"(?s)(for \(int step[^\n]*)\s*int t = [^\n]*\s*float emx_x_min = [^\n]*\s*([^\n]*)"
        r"(.*?)(if \(emx_x_min > 0.*?)(uint8_t emx_x_q)",
        r"int emx_steps = {{ 0 if input_sequence_lens else seq_length }};\n"
        r"{% if input_sequence_lens %}for (int b = 0; b < {{ batch_size }}; ++b)\n"
        r"if (emx_seq_limits[b] > emx_steps) emx_steps = emx_seq_limits[b];\n{% endif %}"
        r"float emx_x_min = 0.0f;\n\2\nfor (int t = 0; t < emx_steps; ++t)\3\4\1\n\5",
    ),
    (
        r"(float emx_q = roundf\(\(float\)|\{\{ c_type \}\} H_next)",
        r"{% set length = 'emx_seq_limits[b]' if input_sequence_lens else seq_length %}"
        r"int t = reverse && step < {{ length }} ? {{ length }} - 1 - step : step;\n\1",
    ),
    # A sequence that has ended has no part in the scale of the state.
    (r"(emx_h_min = )H_prev\[0\]\[0\]", r"\g<1>0.0f"),
    (
        r"(float emx_v = )(H_prev)",
        r"\1{{ 'step > emx_seq_limits[b] ? 0 : ' if input_sequence_lens }}\2",
    ),
)
_EDITS: dict[str, Sequence[_Edit]] = {
    "lstm_op.c.j2": (_BY_TIME, _EMPTY_SEQUENCE, *_CLIP_LAST),
    "gru_op.c.j2": (_BY_TIME, _EMPTY_SEQUENCE),
    "rnn_op.c.j2": (_BY_TIME, _EMPTY_SEQUENCE),
    "dynamic_quantize_lstm_op.c.j2": (_BY_TIME, _EMPTY_SEQUENCE, *_CLIP_LAST, *_QUANTISED),
    # Silence has no range, and ONNX Runtime then takes a scale of 1 rather than divide by zero.
    "dynamic_quantize_linear_op.c.j2": (
        (r"(scale_value = )(\(input_max)", r"\1input_max == input_min ? 1 : \2"),
    ),
    # "To the end" is written as the largest or smallest int64.
    "slice_op_dynamic.c.j2": ((r"idx_t (start|end)_value", r"int64_t \1_value"),),
}


def corrected_templates(environment: jinja2.Environment) -> jinja2.BaseLoader:
    original = environment.loader
    assert original

    def load(name: str) -> str:
        source = original.get_source(environment, name)[0]
        for pattern, replacement in _EDITS.get(name, ()):
            source, count = re.subn(pattern, replacement, source)
            if not count:
                raise ValueError(f"this version's {name} is not the one that crossproof corrects")
        return source

    return jinja2.FunctionLoader(load)


def correct_lowerings() -> None:
    """Call it once."""
    gru.resolve_gru_spec = partial(_with_direction_as_text, gru.resolve_gru_spec)
    rnn.resolve_rnn_spec = partial(_with_direction_as_text, rnn.resolve_rnn_spec)
    LstmOp.c_op_outputs = _lstm_results
    slicing._normalize_slices = partial(_slices_either_way, slicing._normalize_slices)
    onnx_import._inline_if_branch = partial(_inline_nested, onnx_import._inline_if_branch)


def _with_direction_as_text(resolve: Callable[..., Any], graph: Any, node: Any) -> Any:
    """It compares bytes with text, and so refuses any `direction` that is written out."""
    direction = node.attrs.get("direction", b"forward").decode(errors="replace")
    return resolve(graph, replace(node, attrs={**node.attrs, "direction": direction}))


def _lstm_results(op: Any, emitter: Any) -> tuple[tuple[str, Shape, Any], ...]:
    """It declares the last states in layout 0, whatever the node's is."""
    names = filter(None, (op.output_y, op.output_y_h, op.output_y_c))
    return tuple((name, emitter.ctx_shape(name), op.dtype) for name in names)


def _slices_either_way(
    forwards: Callable[..., tuple[Shape, Shape, Shape]],
    shape: Shape,
    starts: list[int],
    ends: list[int],
    axes: list[int] | None,
    steps: list[int] | None,
    node: Any,
) -> tuple[Shape, ...]:
    """Each axis's first index, step and length. Its C can step backwards, and its sums cannot."""
    positive = steps and [abs(step) for step in steps]
    firsts, strides, lengths = map(list, forwards(shape, starts, ends, axes, positive, node))
    for position, step in enumerate(steps or ()):
        axis = axes[position] if axes else position
        if step < 0:
            size = shape[axis]
            start, end = (each[position] + size * (each[position] < 0) for each in (starts, ends))
            picked = range(min(max(start, 0), size - 1), min(max(end, -1), size - 1), step)
            firsts[axis], strides[axis], lengths[axis] = picked.start, step, len(picked)
        if lengths[axis] < 2:
            strides[axis] = 1  # The step may be too large for an index.
    return tuple(firsts), tuple(strides), tuple(lengths)


def _inline_nested(inline: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """It renames a branch's values, but not where a subgraph of the branch reads them."""
    nodes, names = inline(*arguments, **named)
    for inner in (each for node in nodes for each in subgraphs(node)):
        rename_values(inner, names)
    return nodes, names
