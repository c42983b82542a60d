"""Writes small projects of OpenCL kernels."""

import io

import numpy as np

from tests.support import crossproof, tensor, write_project

CPU, DEVICE = "opencl-cpu", "vivante-gc7000"
FOUR = tensor("float32", 4)


def kernel(body, parameters="", before=""):
    """From `x` to `y`, with `before` on line 1 and the body from line 4."""
    return (
        f"{before}\nkernel void k(global const float *x, global float *y{parameters}) {{\n"
        f"int i = get_global_id(0);\n{body}\n}}\n"
    )


def npy(values, dtype="float32"):
    file = io.BytesIO()
    np.save(file, np.array(values, dtype))
    return file.getvalue()


def project(folder, cases, files=None, **config):
    """`cases` maps a name to a source, or to a source and its settings.

    Unless the settings say otherwise, four ones go in and four twos must come out.
    """
    models, sources = [], {"twos.npy": npy([2] * 4)}
    for name, case in cases.items():
        sources[f"{name}.cl"], settings = (case, {}) if isinstance(case, str) else case
        model = {
            "path": f"{name}.cl",
            "signature": {"inputs": [FOUR], "outputs": [FOUR]},
            "reference": {"outputs": {"ones": "twos.npy"}},
        }
        models.append({key: value for key, value in (model | settings).items() if value})
    return write_project(
        folder, {"inputs": ["ones"], "models": models, **config}, sources | (files or {})
    )


def run(folder, cases, targets, files=None, **config):
    return crossproof(project(folder, cases, files, targets=targets, **config), "test")


def place(result):
    source = result["details"]["source"]
    return f"{source['file']}:{source['line']}"
