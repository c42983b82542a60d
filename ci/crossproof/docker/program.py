"""Packs the server for a container, which gets it on standard input and needs none of our files.

The modules named here run on the image's Python, which may be as old as 3.6. They use only its
standard library and one another, and no later syntax but annotations, which are removed.
"""

import ast
import importlib.util
import json
from functools import cache
from pathlib import Path

OLDEST_PYTHON = (3, 6)

_MODULES = (  # Each after those that it imports.
    "crossproof.execute.deadline",
    "crossproof.execute.file_watch",
    "crossproof.execute.supervisor",
    "crossproof.docker.inside.kernel",
    "crossproof.docker.inside.server",
)
_LOADER = """\
import json, sys
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, name, "exec"), vars(module))
module.serve()
"""

COMMAND = ["python3", "-I", "-S", "-c", _LOADER]


@cache
def packed_server() -> bytes:
    """The first line that `COMMAND` reads."""
    return json.dumps([(name, _portable_source(name)) for name in _MODULES]).encode() + b"\n"


def _portable_source(module: str) -> str:
    found = importlib.util.find_spec(module)
    assert found and found.origin
    tree = ast.parse(Path(found.origin).read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
    return ast.unparse(tree)
