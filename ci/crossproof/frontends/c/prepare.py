"""Writes the engine that calls a function with a declared signature.

The function's own file is compiled as part of the engine. So the compiler checks the call against
the real prototype, and static, inline and C++ functions need no declaration of their own.
"""

import re
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.formats.jobs import Prepared, PrepareJob
from crossproof.frontends.c import constants
from crossproof.frontends.c.arguments import arguments_of
from crossproof.frontends.c.call import Call
from crossproof.frontends.engine_source import engine_source
from crossproof.frontends.serve import serve
from crossproof.tensors.spec import Signature, with_default_steps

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
    signature = Signature(inputs=fed, outputs=declared.outputs)
    call = Call(function, declared, arguments_of(declared, held), is_c)
    # A sweep's `size` or `rank` is for the function, and our own header has such names.
    preamble = "".join(f"#undef {each}\n" for each in job.settings.sweep if each.islower())
    preamble += "#include <stdint.h>" if is_c else '#include "crossproof_argument.hpp"'
    preamble += "".join(constants.definition(i, declared.inputs[i], held[i]) for i in held)
    name, body = "engine.c" if is_c else "engine.cpp", call.statements()
    code = engine_source(signature, preamble=preamble + call.checks(), body=body)
    (folder / name).write_text(code, "utf-8")
    return Prepared(
        signature=with_default_steps(signature),
        sources=(name,),
        parameters=tuple(map([each.input for each in call.arguments].index, range(len(fed)))),
        # The file may have a main of its own, for a demo or a self-test.
        flags=("-Dmain=crossproof_unused_main", "-include", str(source)),
        reads=tuple(str(constants.file_of(each)) for each in job.settings.constants.values()),
    )


if __name__ == "__main__":
    serve(PrepareJob, prepare)
