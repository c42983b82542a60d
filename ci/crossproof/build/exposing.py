"""Reaches the names that a test asks for from inside its first source, as the `c` runner does.

So they may be static or inline, instances of a template, or only declared there.
"""

from pathlib import Path

from crossproof.build.toolchain import CXX_SUFFIXES
from crossproof.formats.interface import EXPOSED
from crossproof.formats.jobs import Prepared
from crossproof.plan.cases import Program
from crossproof.tensors.spec import NO_TENSORS


def prepare_library(program: Program, folder: Path) -> Prepared:
    if not program.exposes:
        return Prepared(signature=NO_TENSORS)
    first, sources = program.model.path, program.model.sources
    has_cxx = any(each.suffix in CXX_SUFFIXES for each in sources)
    is_c = first.suffix == ".c" or (first.suffix == ".h" and not has_cxx)
    lines = [
        f"{f'__typeof__(&{name})' if is_c else 'auto'} {EXPOSED.format(index)} = &{name};\n"
        for index, name in enumerate(program.exposes)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / ("exposed.c" if is_c else "exposed.cpp")
    source.write_text("".join(lines), "utf-8")
    return Prepared(signature=NO_TENSORS, sources=(source.name,), flags=("-include", str(first)))
