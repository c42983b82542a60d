"""Writes the C files that join the generated model to the harness."""

import math
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from crossproof.frontends.engine_source import buffer_arguments, engine_source, type_initializer
from crossproof.frontends.onnx import stored_weights
from crossproof.frontends.onnx.emx.generator import ENTRY_POINT, Generated
from crossproof.frontends.onnx.halves import HALF_DTYPES
from crossproof.frontends.onnx.memory import ALIGNMENT
from crossproof.tensors.spec import Signature

SOURCE = "model.c"
HALF_HEADER = "crossproof_half.h"
INTEGER_HEADER = "crossproof_integer.h"

_PREAMBLE = """\
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "crossproof_engine.h"

/* The generator's habits, which are harmless. */
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"

/* A function for each operator keeps its name in a fault, and its work after its layer number. */
#ifdef __clang__
#define EMX_NODE_FN static __attribute__((noinline))
#else /* In a clone with two addresses in the arena, GCC 12 can lose sight of the stores. */
#define EMX_NODE_FN static __attribute__((noinline, noclone))
#endif
"""


def write_engine(
    folder: Path, signature: Signature, generated: Generated | None, headers: Sequence[str]
) -> tuple[str, ...]:
    """Gives the sources' names. `generated` is None for a model whose outputs have no elements."""
    preamble, sources = [_PREAMBLE], [SOURCE]
    for name in headers:
        (folder / name).write_bytes(resources.files(__package__).joinpath(name).read_bytes())
        preamble.append(f'#include "{name}"')
    if generated and generated.weights:
        sources += stored_weights.write_weights(folder, generated.weights)
        preamble.append(f'#include "{stored_weights.HEADER}"')
    if generated and generated.traced:
        preamble.append(_tracer(generated))
    opening = ""
    if generated and (size := generated.arena.size):
        arena = generated.arena_symbol
        preamble.append(f"static char {arena}[{size}] __attribute__((aligned({ALIGNMENT})));")
        opening = f"\n    crossproof_arena_used({arena}, {size}, {size});"
    if generated:
        preamble.append(generated.code)
    statements = _run(signature) if generated else ["(void)crossproof_outputs;"]
    body = "\n".join(f"    {statement}" for statement in statements)
    source = engine_source(signature, preamble="\n".join(preamble), body=body, opening=opening)
    (folder / SOURCE).write_text(source, encoding="utf-8")
    return tuple(sources)


def _tracer(generated: Generated) -> str:
    rows = "".join(f"        {{{n}, {type_initializer(spec)}}},\n" for n, spec in generated.traced)
    return f"""\
static const void *crossproof_traced;

static int crossproof_hand_over(void) {{
    static const struct {{
        uint32_t number;
        crossproof_tensor_type type;
    }} tensors[] = {{
{rows}    }}, *next = tensors;
    if (next == tensors + {len(generated.traced)}) /* The model is called again. */
        next = tensors;
    crossproof_trace(next->number, &next->type, crossproof_traced);
    next++;
    return 0;
}}

/* Weak, so that the link that measures flash can replace it, and so drop the table. */
__attribute__((weak, noinline)) void {generated.tracer}(const void *data) {{
    crossproof_traced = data;
    crossproof_uncounted(crossproof_hand_over);
}}
"""


def _run(signature: Signature) -> list[str]:
    before, arguments, after = [], [], []
    specs = (*signature.inputs, *signature.outputs)
    for position, (spec, buffer) in enumerate(zip(specs, buffer_arguments(signature), strict=True)):
        count, is_input = math.prod(spec.shape), position < len(signature.inputs)
        if not count and not is_input:
            continue
        if spec.dtype not in HALF_DTYPES or not count:
            arguments.append(buffer)
            continue
        wide = f"crossproof_wide{position}"
        arguments.append(f"(void *){wide}")
        before.append(f"float {wide}[{count}];")
        # An output too: the harness's wrong bytes then still show up an unwritten element.
        before.append(f"crossproof_widen_{spec.dtype}({wide}, {buffer}, {count});")
        if not is_input:
            after.append(f"crossproof_narrow_{spec.dtype}({buffer}, {wide}, {count});")
    return [*before, f"{ENTRY_POINT}({', '.join(arguments)});", *after]
