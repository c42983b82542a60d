"""Finds the headers that a kernel may include, so that they can travel with it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crossproof.base.errors import UsageError

_COMMENT_OR_STRING = re.compile(rb'"(?:\\.|[^"\\\n])*"|/\*.*?\*/|//[^\n]*', re.DOTALL)
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass
class Includes:
    headers: dict[Path, bytes] = field(default_factory=dict)
    absent: set[Path] = field(default_factory=set)
    """Where a header was looked for in vain."""


def find_includes(kernel: Path, folders: Sequence[Path]) -> Includes:
    """Conditions are not evaluated, so a missing header is left for the compiler to judge."""
    found = Includes()
    pending = [(kernel, _read(kernel))]
    while pending:
        file, text = pending.pop()
        for quoted, angled in _INCLUDE.findall(_without_comments(text)):
            name = os.fsdecode(quoted or angled)
            if name.startswith("/"):
                raise UsageError(
                    f"{file.name} includes {name}, which a bundle cannot carry.",
                    "Include it by a relative path, or through `include_dirs`.",
                )
            for folder in (file.parent, *folders) if quoted else folders:
                header = Path(os.path.normpath(folder / name))
                if header.is_file():
                    if header not in found.headers:
                        found.headers[header] = _read(header)
                        pending.append((header, found.headers[header]))
                    break
                found.absent.add(header)
    return found


def _read(path: Path) -> bytes:
    try:
        text = path.read_bytes().removeprefix(_BYTE_ORDER_MARK)
    except OSError as error:
        raise UsageError(f"Cannot read {path.name}: {error.strerror}.", "Check it.") from error
    if b"\0" in text:
        raise UsageError(f"{path.name} is not OpenCL C text.", "Give source, in ASCII or UTF-8.")
    return text


def _without_comments(text: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(lambda match: match[0] if match[0][:1] == b'"' else b" ", text)
