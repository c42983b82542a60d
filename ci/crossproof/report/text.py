"""Keeps text from models, guests and bundles as mere text."""

import re
import shlex
import string

# Control characters, the marks that reorder or break a line, and what XML cannot hold.
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_WORKFLOW_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#\w*\[)", re.MULTILINE)


def printable(text: str) -> str:
    """Text that can neither steer a terminal nor give a command to a CI runner."""
    visible = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0]} ", visible)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... (results.json has the rest)"


def shell_word(word: str) -> str:
    """Quoted so that a shell gets `word` back, and so that `one_line` would leave it alone."""
    if one_line(word) == word:
        return shlex.quote(word)
    plain = (string.ascii_letters + string.digits + "/._- ").encode()
    encoded = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if b in plain else f"\\x{b:02x}" for b in encoded) + "'"
