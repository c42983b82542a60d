"""Writes values as YAML, so that a user's text stays one value whatever it holds."""

import json
import math
import re
from typing import Any

import yaml

# Text that every version of YAML reads as the same string, in a list or out of one.
_PLAIN = re.compile(r"[A-Za-z_][\w./@+-]*|\./[\w./@+-]*", re.ASCII)
_KEYWORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # PyYAML alone would leave 1e3 and 0o7 bare, which GitHub reads as numbers.
    style = "|" if "\n" in text else '"' if re.match(r"[-+.]?\d", text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(
    type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "")
)


def block_yaml(value: Any) -> str:
    """A mapping or a list, with no newline at its end."""
    text: str = yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=math.inf)
    return text.removesuffix("...\n").removesuffix("\n")


def inline_yaml(value: str | list[str] | tuple[str, ...] | dict[str, str]) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(': '.join(map(inline_yaml, each)) for each in value.items())}}}"
    if not isinstance(value, str):
        return f"[{', '.join(map(inline_yaml, value))}]"
    if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())
