"""The JSON Schema with which editors check a config.

A project keeps a copy beside its config, so that it works in every clone, and offline. The schema
holds its own digest, which tells a copy from any release apart from a file that the user wrote.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from crossproof.base.locations import PACKAGE

NAME = "crossproof.schema.json"
SHIPPED = PACKAGE / "config" / NAME
POINTER = f"# yaml-language-server: $schema=./{NAME}"

_DIGEST = "x-crossproof-digest"


def shipped() -> str:
    return SHIPPED.read_text(encoding="utf-8")


def with_digest(schema: dict[str, Any]) -> dict[str, Any]:
    """Layout does not count, so git's line endings and a formatter leave the digest true."""
    rest = {key: value for key, value in schema.items() if key != _DIGEST}
    return rest | {_DIGEST: hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()}


def is_the_users(path: Path) -> bool:
    """Whether something is there that crossproof did not write, or that was edited since."""
    if path.is_symlink() or not path.is_file():
        return os.path.lexists(path)
    try:
        schema = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return True
    return not isinstance(schema, dict) or schema != with_digest(schema)


def is_named_in(config: Path) -> bool:
    return NAME.encode() in config.read_bytes().replace(b"\0", b"")  # It may be UTF-16.
