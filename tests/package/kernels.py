"""Small kernels, each written as the body of one function. A body is on line 6 of its file."""

from tests.support import c_model, crossproof, tensor, write_project

C_TYPES = {"float32": "float"}
SOURCE = """\
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include "crossproof_engine.h"
{before} static volatile int n = 8; void kernel({const} {x} *x, {y} *y) {{
{body}
}}
"""
EACH = "for (int i = 0; i < n; i++)"
COPY = f"{EACH} y[i] = x[i];"


def kernel(body, x="int8", y="int32", before="", const="const", suffix=".c", **settings):
    """From eight `x` to eight `y`."""
    types = {role: C_TYPES.get(dtype, f"{dtype}_t") for role, dtype in (("x", x), ("y", y))}
    source = SOURCE.format(body=body, before=before, const=const, **types)
    return (
        source,
        suffix,
        {"signature": {"inputs": [tensor(x, 8)], "outputs": [tensor(y, 8)]}} | settings,
    )


def run_all(kernels, folder, *arguments, **config):
    """`kernels` has what `kernel` gives, by name. One whose name starts with `_` is only a file."""
    files = {f"{name}{suffix}": source for name, (source, suffix, _) in kernels.items()}
    models = [
        c_model(f"{name}{suffix}", waive=[]) | settings
        for name, (_, suffix, settings) in kernels.items()
        if name[0] != "_"
    ]
    project = write_project(folder, {"targets": "thumbv6m", **config, "models": models}, files)
    return crossproof(project, "test", *arguments)
