"""How one definition extends another, while its paths stay relative to the file that wrote them."""

import re
from pathlib import Path
from typing import Any

from crossproof.base import templates
from crossproof.config.yaml_file import Items, Table

# `${here}`, unless its dollar sign is escaped.
_HERE = re.compile(r"(?<!\$)((?:\$\$)*)\$\{here\}")
_NOT_RELATIVE = re.compile(r"/|~/|\$\{|store:|[A-Za-z][\w+]*://")


def anchor(value: Any, folder: Path, path_keys: frozenset[str], *, is_path: bool = False) -> Any:
    """Fill in `${here}`, and make the values of `path_keys` absolute."""
    if isinstance(value, Table):
        table = Table()
        table.places = dict(value.places)
        for key, item in value.items():
            table[key] = anchor(item, folder, path_keys, is_path=key.rstrip("+") in path_keys)
        return table
    if isinstance(value, Items):
        items = Items()
        items.places = list(value.places)
        items.extend(anchor(item, folder, path_keys, is_path=is_path) for item in value)
        return items
    if not isinstance(value, str):
        return value
    here = templates.escape(str(folder))
    if is_path:
        value = value.replace("\\", "/")
    if is_path and not _NOT_RELATIVE.match(value):
        return f"{here}/{value}"
    return _HERE.sub(lambda match: match[1] + here, value)


def merge(base: Table, changes: Table) -> Table:
    """Mappings merge, `key+` appends to a list, an empty value removes, and the rest replaces."""
    merged = Table()
    merged.update(base)
    merged.places = dict(base.places)
    for written_key, value in changes.items():
        key = written_key.removesuffix("+")
        inherited = merged.get(key)
        if key != written_key:
            value = _concatenate(inherited, value, changes.places[written_key])
        elif isinstance(value, Table):
            own, value = value, merge(inherited if isinstance(inherited, Table) else Table(), value)
            if own.keys() & {"run", "run+"} and "depends_on" not in own:
                value.pop("depends_on", None)  # It was declared of another command.
        elif value is None and inherited is not None:
            del merged[key]
            continue
        merged[key], merged.places[key] = value, changes.places[written_key]
    return merged


def _concatenate(first: Any, second: Any, place: str) -> Items:
    items = Items()
    for part in (first, second):
        if isinstance(part, Items):
            items.extend(part)
            items.places += part.places
        elif part is not None:
            items.append(part)
            items.places.append(place)
    return items
