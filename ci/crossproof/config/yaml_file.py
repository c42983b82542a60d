"""Reads YAML into plain data that remembers its lines.

Every scalar stays text until the schema says what it is. So `1e-4` is a number where a number is
wanted, and a model named `no` or `010` keeps its name.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.base.schema import format_size
from crossproof.base.text_encoding import decode_text
from crossproof.config.yaml_errors import BACKSLASH_REMEDY, syntax_error
from crossproof.config.yaml_limits import MAX_BYTES, MAX_DEPTH, check_size, too_deep

# No path, argument or variable can hold these.
_UNUSABLE = re.compile(r"[\x00\ud800-\udfff]")
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Table(dict[str, Any]):
    """A mapping with the `file:line` of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, str] = {}
        self.blank: set[str] = set()
        """Keys with nothing after the colon, as opposed to a written `null`."""


class Items(list[Any]):
    """A list with the `file:line` of each item."""

    def __init__(self) -> None:
        super().__init__()
        self.places: list[str] = []


def read_yaml(path: Path) -> Table:
    name = shown(path)
    text = _read_text(path, name)
    try:
        root = _compose(text, name)
    except yaml.MarkedYAMLError as error:
        raise syntax_error(error, name, text) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{name}:{line}: has a control character.", "Remove it.") from error
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: a \\U escape names no character.", BACKSLASH_REMEDY) from error
    data = Table() if root is None else _Converter(name).convert(root, depth=0)
    if not isinstance(data, Table):
        raise UsageError(f"{name}:1: expected `key: value` lines.", "See docs/configuration.md.")
    return data


def _compose(text: str, name: str) -> yaml.Node | None:
    def using(loader: type[yaml.SafeLoader]) -> yaml.Node | None:
        check_size(yaml.parse(text, loader), name)
        root: yaml.Node | None = yaml.compose(text, loader)
        return root

    try:
        return using(_FAST_LOADER)
    except yaml.YAMLError:
        return using(yaml.SafeLoader)  # It words its errors better.


def _read_text(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.", "Check the path.") from error
    if len(data) > MAX_BYTES:
        raise UsageError(
            f"{name} is over the limit of {format_size(MAX_BYTES)}.",
            "Use globs to list many models.",
        )
    git_lfs.refuse_pointer(data, name)
    try:
        return decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: is not UTF-8 text.", "Save it as UTF-8.") from error


class _Converter:
    def __init__(self, name: str) -> None:
        self._name = name
        self._unclosed: set[yaml.Node] = set()

    def _place(self, node: yaml.Node) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def convert(self, node: yaml.Node, depth: int) -> Any:
        # Through aliases, nesting can go deeper than it is written, and round in a circle.
        if depth > MAX_DEPTH or node in self._unclosed:
            raise too_deep(self._place(node))
        self._unclosed.add(node)
        value = self._value(node, depth)
        self._unclosed.remove(node)
        return value

    def _value(self, node: yaml.Node, depth: int) -> Any:
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise UsageError(
                f"{self._place(node)}: unknown tag {node.tag}.",
                "Put quotes round a value that starts with !.",
            )
        if isinstance(node, yaml.MappingNode):
            return self._table(node, depth)
        if isinstance(node, yaml.SequenceNode):
            items = Items()
            items.extend(self.convert(item, depth + 1) for item in node.value)
            items.places.extend(self._place(item) for item in node.value)
            return items
        if _UNUSABLE.search(node.value):
            raise UsageError(
                f"{self._place(node)}: {node.value[:80]!r} has an escape that is not text.",
                BACKSLASH_REMEDY,
            )
        return None if node.tag.endswith(":null") else node.value

    def _table(self, node: yaml.MappingNode, depth: int) -> Table:
        table = Table()
        merged: list[Table] = []
        for key, value_node in node.value:
            place = self._place(key)
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(f"{place}: a key must be plain text.", "Check the brackets.")
            value = self.convert(value_node, depth + 1)
            if key.tag.endswith(":merge"):
                merged += _to_merge(value, merged, place)
            elif key.value in table:
                raise UsageError(
                    f"{place}: '{key.value}' is repeated from {table.places[key.value]}.",
                    "Keep one of them.",
                )
            else:
                table[key.value], table.places[key.value] = value, place
                if value is None and not value_node.value:
                    table.blank.add(key.value)
        for other in merged:
            for name in [name for name in other if name not in table]:
                table[name], table.places[name] = other[name], other.places[name]
                table.blank |= other.blank & {name}
        return table


def _to_merge(value: Any, earlier: list[Table], place: str) -> list[Table]:
    tables: list[Table] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, Table) for item in tables):
        raise UsageError(f"{place}: << takes mappings.", "Point it at a mapping.")
    # YAML readers disagree on which of two << lines wins.
    if both := set().union(*tables) & set().union(*earlier):
        raise UsageError(
            f"{place}: << is repeated, and both give '{min(both)}'.",
            "Write `<<: [*first, *second]`, where the first wins.",
        )
    return tables
