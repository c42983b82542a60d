"""The values that a run's definitions take from the environment."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from crossproof.base.redaction.matching import Value, is_distinctive, phrase

Model = TypeVar("Model", bound=BaseModel)

_ASKED_FOR = re.compile(r"(?<!\$)(?:\$\$)*\$\{env\.(\w+)\}")
_OTHER_PLACEHOLDER = re.compile(r"\$\$|\$\{(?!env\.)[^}]*\}")
_ALIAS = re.compile(r"/env\.(\w+)")
_SETTINGS = ("variables", "defines")


def names_in(template: str) -> list[str]:
    return _ASKED_FOR.findall(template)


def placeholder(name: str) -> str:
    return f"${{env.{name}}}"


class Secrets:
    """Puts `${env.NAME}` back in place of its value. Safe to share between threads, once taught.

    A value such as `1` is replaced only together with what the definition has round it.
    """

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._phrases: dict[str, re.Pattern[str]] = {}
        self.paths: dict[str, str] = {}
        """The values that are files or folders, by an alias that a compiler can be given."""

    def __bool__(self) -> bool:
        return bool(self._values)

    def learn(self, definition: BaseModel) -> None:
        for template in _templates(definition.model_dump()):
            names = [name for name in names_in(template) if os.environ.get(name)]
            for name in names:
                self._add(name)
            plain = not all(is_distinctive(os.environ[name]) for name in names)
            for part in _OTHER_PLACEHOLDER.split(template) if plain else ():
                filled = _ASKED_FOR.sub(lambda match: os.environ.get(match[1], ""), part)
                if filled != part and len(_ASKED_FOR.sub("", part).strip()) > 1:
                    self._phrases[part] = phrase(filled)

    def _add(self, name: str) -> None:
        if name not in self._values:
            value = self._values[name] = Value(os.environ[name])
            if value.is_path and value.shows_in_bytes:
                self.paths[f"/env.{name}"] = os.path.normpath(os.environ[name])

    def hidden(self, text: str, *, is_cut: bool = False, sparing: Sequence[str] = ()) -> str:
        """A value that is only a part of one of the texts in `sparing` stays."""
        if not self._values:
            return text
        found = [
            (start, end, placeholder(name))
            for name, value in self._values.items()
            for start, end in (*value.spans(text), *(value.cut_off(text) if is_cut else ()))
        ]
        for written, pattern in self._phrases.items():
            found += [(*match.span(), written) for match in pattern.finditer(text)]
        if not found:
            return text
        for each in (*map(placeholder, self._values), *sparing):
            found += [(*match.span(), "") for match in re.finditer(re.escape(each), text)]
        pieces, position = [], 0
        # The longest first, so that one value inside another goes with it.
        for start, end, shown in sorted(found, key=lambda each: (each[0], -each[1], each[2])):
            if end > position:
                pieces += [text[position:start], shown] if shown else [text[position:end]]
                position = end
        return "".join([*pieces, text[position:]])

    def hidden_in(self, model: Model) -> Model:
        """A copy with none of the values in its messages and logs, however deep they lie."""
        hidden: Model = self._within(model, is_prose=False) if self._values else model
        return hidden

    def _within(self, item: Any, *, is_prose: bool) -> Any:
        if isinstance(item, str):
            return _ALIAS.sub(self._unaliased, self.hidden(item)) if is_prose else item
        if isinstance(item, tuple):
            return tuple(self._within(each, is_prose=is_prose) for each in item)
        if not isinstance(item, BaseModel):
            return item
        # A result's `log` names a file, and a `file` beside a `line` is the user's.
        prose = {"message", "warnings", *(["file"] if hasattr(item, "line") else [])}
        prose |= set() if hasattr(item, "id") else {"log"}
        return item.model_copy(
            update={name: self._within(each, is_prose=name in prose) for name, each in item}
        )

    def _unaliased(self, match: re.Match[str]) -> str:
        return placeholder(match[1]) if match[0] in self.paths else match[0]

    def are_in(self, text: str, files: Sequence[bytes]) -> bool:
        telling = [each.raw for each in self._values.values() if each.shows_in_bytes]
        return self.hidden(text) != text or any(raw in file for raw in telling for file in files)


def _templates(item: Any, key: str = "") -> Iterator[str]:
    """Every string, and each variable or define as `NAME=VALUE`."""
    if isinstance(item, str):
        yield item
    elif isinstance(item, list | tuple):
        for each in item:
            yield from _templates(each)
    elif isinstance(item, dict):
        for name, value in item.items():
            words = list(_templates(value, name))
            yield from words
            if key in _SETTINGS:
                yield from (f"{name}={separator.join(words)}" for separator in " ;")
