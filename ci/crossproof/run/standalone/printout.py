"""Finds a runner's outputs in what it printed."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crossproof import records
from crossproof.config.patterns import Searcher, groups_of
from crossproof.config.standalone import ConsoleRules
from crossproof.judge.compare import output_label
from crossproof.run.standalone.numbers import Unreadable, is_number, read_numbers
from crossproof.tensors.spec import Array, OutputSpec, describe, numpy_dtype

_WORD = re.compile(r"\.\.\.|…|(?:(?!\.\.\.(?!\.))[^\s,;|\[\](){}…])+")
_ELLIPSES = ("...", "…")
_PARTS = 4
_EXCESS_COUNTED = 100_000

_Piece = dict[str, str]
"""Some numbers under "", and perhaps the `index` of the first."""


@dataclass(frozen=True)
class Printed:
    """One output. Each array has its shape, and means something only where `known`."""

    values: Array
    low: Array
    high: Array
    """With `low`, what each element could have been before it was rounded for printing."""
    known: Array
    is_exact: bool = False
    """It comes from a reference's own bytes, and was never printed."""

    @classmethod
    def exactly(cls, tensor: Array) -> "Printed":
        return cls(tensor, tensor, tensor, np.ones(tensor.shape, np.bool_), is_exact=True)


def encode(outputs: Iterable[Printed]) -> bytes:
    return records.encode(part for x in outputs for part in (x.values, x.low, x.high, x.known))


def decode(data: bytes) -> list[Printed]:
    parts = records.decode_tensors(data)
    outputs = [parts[start : start + _PARTS] for start in range(0, len(parts), _PARTS)]
    for each in outputs:
        dtypes = [each[0].dtype] * (_PARTS - 1) + [np.dtype(np.bool_)]
        if [(part.dtype, part.shape) for part in each] != [(d, each[0].shape) for d in dtypes]:
            raise records.MalformedStream("the parts of an output do not fit together")
    return [Printed(values, low, high, known) for values, low, high, known in outputs]


def read_outputs(
    console: Searcher, rules: ConsoleRules, specs: Sequence[OutputSpec]
) -> list[Printed]:
    """Raises Unreadable."""
    pieces: list[list[_Piece]] = [[] for _ in specs]
    header = rules.output_header
    for number, piece in _under(header, console) if header else _matched(rules.outputs, console):
        if number >= len(specs):
            raise Unreadable(f"It printed an output {number}, which the model does not have.")
        pieces[number].append(piece)
    outputs = []
    for number, spec in enumerate(specs):
        try:
            outputs.append(_output(pieces[number], spec, rules))
        except Unreadable as error:
            label = f"Output {output_label(number, spec)}, {describe(spec.dtype, spec.shape)}"
            raise Unreadable(f"{label}: {error}") from error
    return outputs


def _matched(patterns: Sequence[str], console: Searcher) -> Iterator[tuple[int, _Piece]]:
    for position, pattern in enumerate(patterns):
        matches = list(console.groups(pattern))
        if not matches:
            raise Unreadable(f"Nothing that it printed matches '{pattern}', in `outputs`.")
        is_numbered = "output" in groups_of(pattern)
        for match in matches:
            yield _position(match.get("output", "")) if is_numbered else position, match


def _under(header: str, console: Searcher) -> Iterator[tuple[int, _Piece]]:
    sections = list(console.sections(header))
    if not sections:
        raise Unreadable(f"Nothing that it printed matches '{header}', in `output_header`.")
    for position, (groups, text) in enumerate(sections):
        number = _position(groups.get("output", "")) if groups_of(header) else position
        yield number, {"": " ".join(_column(text))}


def _column(text: str) -> list[str]:
    """The word that ends each line, for as long as all that comes before it looks the same."""
    words, first = [], None
    for line in filter(str.strip, text.splitlines()):
        *prefix, last = line.split()
        look = re.sub(r"\d+", "0", "".join(prefix))
        if look != (first := look if first is None else first):
            break
        words.append(last)
    # A word after the last number is some other message. One among them is a garbled number.
    while words and not (is_number(words[-1].rstrip(",;")) or words[-1] in _ELLIPSES):
        words.pop()
    return words


def _position(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text.strip()):
        raise Unreadable(f"'{text[:60]}' is not an index.")
    return int(text)


def _output(pieces: Sequence[_Piece], spec: OutputSpec, rules: ConsoleRules) -> Printed:
    size = math.prod(spec.shape)
    words: list[str] = []
    positions: list[int] = []
    gaps: list[int] = []
    following = 0
    for piece in pieces:
        following = _position(piece["index"]) if "index" in piece else following
        for word in _WORD.findall(piece.get("", "")):
            if word in _ELLIPSES:
                gaps.append(len(words))
            else:
                words.append(word)
                positions.append(following)
                following += 1
        if len(words) > size + _EXCESS_COUNTED:
            raise Unreadable(f"it printed over {len(words) - 1:,} numbers for {size:,} elements.")
    if size and not words and rules.output_header:
        raise Unreadable("it printed no header for it, or no number under that.")
    numbers = read_numbers(words[: size + 1], spec.dtype, rules)
    if len(words) > size:
        raise Unreadable(f"it printed {len(words):,} numbers for {size:,} elements.")
    if gaps and not any("index" in piece for piece in pieces):
        if len(gaps) > 1:
            raise Unreadable("it has several '...', so its numbers cannot be placed.")
        positions[gaps[0] :] = range(size - len(words) + gaps[0], size)
    if max(positions, default=-1) >= size:
        raise Unreadable(f"it printed an element {max(positions):,}, which is past the end.")
    if len(set(positions)) < len(positions):
        raise Unreadable("it printed an element twice.")
    if len(words) < size and not (gaps or rules.partial):
        raise Unreadable(
            f"it printed {len(words):,} of {size:,} elements.\n"
            "If it is meant to print only some, set `partial: true` under `standalone`."
        )
    rows, known = np.zeros((3, size), numpy_dtype(spec.dtype)), np.zeros(size, np.bool_)
    rows[:, positions], known[positions] = numbers, True
    values, low, high = (row.reshape(spec.shape) for row in rows)
    return Printed(values, low, high, known.reshape(spec.shape))
