"""Text as editors and shells save it. PowerShell's `>` writes UTF-16."""

import json


def decode_text(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    # JSON's rule is YAML's too: with no mark, the zero bytes of the first character tell.
    return data.decode(json.detect_encoding(data), errors)
