"""A tiny engine, and projects around it."""

import shutil

import numpy as np

from tests.support import REPOSITORY, tensor, write_project

ENGINE = """
#include "crossproof_engine.h"
#ifndef ANSWER
#define ANSWER 42
#endif
int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    static const crossproof_tensor_type one = {CROSSPROOF_INT32, 1, {1}};
    *signature = (crossproof_signature){1, &one, 1, &one};
    return 0;
}
int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    *(int32_t *)outputs[0] = ANSWER;
    return 0;
}
"""
SIGNATURE = {"inputs": [tensor("int32", 1)], "outputs": [tensor("int32", 1)]}


def expecting(folder, answer, path="m.any", **settings):
    """A model with a stored output, so that nothing is built for the host."""
    np.save(folder / f"{answer}.npy", np.array([answer], np.int32))
    reference = {"outputs": {"ones": f"{answer}.npy"}}
    return {"path": path, "signature": SIGNATURE, "reference": reference, **settings}


def project(folder, runners, files=None, target="thumbv6m", models=None):
    """Every runner takes .any files. By default there is one, and it expects 42."""
    config = {
        "targets": [target],
        "inputs": ["ones"],
        "models": models or [expecting(folder, 42)],
        "define": {"runners": {n: {"suffixes": [".any"], **r} for n, r in runners.items()}},
    }
    return write_project(folder, config, {"m.any": "", "engine.c": ENGINE, **(files or {})})


def example(name, folder):
    """A copy, in a folder whose name a careless build would split."""
    source, ignored = REPOSITORY / "examples" / "own_runner" / name, ("build", "target")
    return shutil.copytree(source, folder / "my project", ignore=shutil.ignore_patterns(*ignored))
