"""Writes the engine that calls a function with a declared signature.

The function's own file is compiled as part of the engine. So the compiler checks the call against
the real prototype, and static, inline and C++ functions need no declaration of their own.
"""

import re
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.formats.jobs import Prepared, PrepareJob
from crossproof.frontends.c import constants
from crossproof.frontends.engine_source import buffer_arguments, engine_source
from crossproof.frontends.serve import serve
from crossproof.tensors.spec import numpy_dtype, with_default_steps

_C_SUFFIXES = (".c", ".h")
_C_NAME = re.compile(r"[A-Za-z_]\w*")
_CXX_NAME = re.compile(r"(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*(<[\w\s:,<>-]*>)?")


def prepare(job: PrepareJob, folder: Path) -> Prepared:
    source, declared = Path(job.path), job.settings.signature
    assert declared is not None, "the plan checks this"
    is_c = source.suffix in _C_SUFFIXES
    function = job.settings.function or source.stem
    if not (_C_NAME if is_c else _CXX_NAME).fullmatch(function):
        raise UsageError(f"'{function}' is not a function's name.", "Set `function`.")
    held = constants.load(job.settings.constants, declared)
    fed = tuple(spec for index, spec in enumerate(declared.inputs) if index not in held)
    signature = declared.model_copy(update={"inputs": fed})
    arguments = buffer_arguments(signature)
    for index in held:
        arguments.insert(index, constants.pointer(index, declared.inputs[index]))
    if is_c:
        name, preamble = "engine.c", ""
        body = f"    __typeof__({function}) *volatile crossproof_function = {function};\n"
    else:
        name, preamble = "engine.cpp", '#include "crossproof_argument.hpp"'
        body = f"    auto *volatile crossproof_function = &{function};\n"
        specs = (*declared.inputs, *declared.outputs)
        arguments = [
            f"crossproof::argument<{numpy_dtype(spec.dtype).itemsize}>{{{argument}}}"
            for spec, argument in zip(specs, arguments, strict=True)
        ]
    # Through a volatile pointer, the function stays whole for backtraces and for the metrics.
    body += f"    crossproof_function({', '.join(arguments)});"
    preamble += "".join(constants.definition(i, declared.inputs[i], held[i]) for i in held)
    (folder / name).write_text(engine_source(signature, preamble=preamble, body=body), "utf-8")
    return Prepared(
        signature=with_default_steps(signature),
        sources=(name,),
        parameters=tuple(index for index in range(len(declared.inputs)) if index not in held),
        # The file may have a main of its own, for a demo or a self-test.
        flags=("-Dmain=crossproof_unused_main", "-include", str(source)),
        reads=tuple(str(constants.file_of(each)) for each in job.settings.constants.values()),
    )


if __name__ == "__main__":
    serve(PrepareJob, prepare)
