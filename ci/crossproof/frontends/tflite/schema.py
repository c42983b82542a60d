"""The official schema, which comes through the store as one generated Python file."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any


@cache
def load_schema(module: Path) -> Any:
    spec = importlib.util.spec_from_file_location("tflite_schema", module)
    assert spec and spec.loader
    schema = importlib.util.module_from_spec(spec)
    # Not `exec_module`, which would write its cache into the store.
    exec(compile(module.read_bytes(), module, "exec"), vars(schema))
    return schema


@cache
def names_in(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}
