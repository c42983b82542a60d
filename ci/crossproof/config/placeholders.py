"""Fills a sweep's values into one model's entry, before its schema is checked."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.sweep_names import spelled
from crossproof.config.arithmetic import NotArithmetic, evaluate
from crossproof.config.yaml_file import Items, Table

PLACEHOLDER = re.compile(r"\$\$|\$\{([^}]*)\}")

_WORD = re.compile(r"(?<![\w.])(?!(?:min|max) *\()[A-Za-z_]\w*")
_WITH_OWN_PLACEHOLDERS = {"make", "standalone"}
# Only under these is "${A}-${B}" a difference. Elsewhere it may be part of a file's name.
_NUMERIC = {"shape", "arguments", "success", "alignment", "range", "zero_point"}
_NUMERIC_SECTIONS = {"budget", "dims", "ranges", "calls", "timeout"}
_WITH_BARE_NAMES = {"shape", "arguments", "success"}

_Keys = tuple[str, ...]


class Filler:
    """For one combination of values. `used` gathers the variables that the entry refers to."""

    def __init__(self, values: Mapping[str, str], tensors: Collection[str]) -> None:
        self._values = values
        self._tensors = tensors
        self.used: set[str] = set()

    def filled(self, written: Any, place: str, keys: _Keys = ()) -> Any:
        """A copy that remembers the same lines."""
        if isinstance(written, Table):
            table = Table()
            table.places, table.blank = written.places, written.blank
            for key, value in written.items():
                table[key] = self.filled(value, written.places[key], (*keys, key))
            return table
        if isinstance(written, Items):
            items = Items()
            items.places = written.places
            items += (self.filled(v, at, keys) for v, at in zip(written, items.places, strict=True))
            return items
        return self._text(written, place, keys) if isinstance(written, str) else written

    def _text(self, written: str, place: str, keys: _Keys) -> str:
        key = keys[-1] if keys[0] == "signature" else ""
        if key == "arguments" and written in self._tensors:
            return written
        is_foreign = keys[0] in _WITH_OWN_PLACEHOLDERS

        def replace(match: re.Match[str]) -> str:
            if is_foreign and not self._is_ours(match[1]):
                return match[0]
            return "$" if match[1] is None else self._inside_braces(match[1], place)

        text = PLACEHOLDER.sub(replace, written)
        if key in _WITH_BARE_NAMES:
            text = self._with_values(text)
        if not is_foreign:
            self._refuse_without_braces(written, place)
        is_numeric = key in _NUMERIC or keys[0] in _NUMERIC_SECTIONS
        if text == written or not is_numeric:
            return text
        try:
            return self._worked_out(text, written, place)
        except NotArithmetic:
            return text  # Such as `0.5` or `4 KiB`, which is for the schema to judge.

    def _is_ours(self, inside: str | None) -> bool:
        words = _WORD.findall(inside or "")
        return bool(words) and all(word in self._values for word in words)

    def _inside_braces(self, inside: str, place: str) -> str:
        for word in _WORD.findall(inside):
            if word not in self._values:
                raise UsageError(
                    f"{place}: the sweep has no variable '{word}', which ${{{inside}}} names.",
                    choices_remedy(word, self._values),
                )
        text = self._with_values(inside).strip()
        if inside.strip() in self._values:
            return text
        try:
            return self._worked_out(text, f"${{{inside}}}", place)
        except NotArithmetic as error:
            raise self._unworkable(f"${{{inside}}}", place, error) from error

    def _with_values(self, text: str) -> str:
        self.used.update(self._values.keys() & _WORD.findall(text))
        return _WORD.sub(lambda word: self._values.get(word[0], word[0]), text)

    def _worked_out(self, text: str, written: str, place: str) -> str:
        try:
            return str(evaluate(text))
        except NotArithmetic:
            raise
        except ValueError as error:
            raise self._unworkable(written, place, error) from error

    def _unworkable(self, written: str, place: str, error: ValueError) -> UsageError:
        return UsageError(
            f"{place}: '{written[:80]}' has no value for {spelled(self._values)}: {error}.",
            "Change the expression, or the values of the sweep.",
        )

    def _refuse_without_braces(self, written: str, place: str) -> None:
        for name in re.findall(r"\$[({]?(\w+)", PLACEHOLDER.sub("", written)):
            if name in self._values:
                raise UsageError(
                    f"{place}: '{written[:80]}' lacks a brace.", f'Write "${{{name}}}".'
                )
