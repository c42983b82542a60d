"""GitHub's step summary.

It is HTML with no blank line inside a block, so no part of it is read as Markdown. Text from
outside sits in `code` or `pre`, where GitHub makes no links, mentions or emoji.
"""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossproof.base.wording import counted
from crossproof.formats.results import Result, Results
from crossproof.formats.results_file import PAGE_FILE
from crossproof.report import figures, growth, matrix, sentences, sweeps
from crossproof.report.replay_command import replay_command
from crossproof.report.text import printable, shortened

SIZE_LIMIT = 1 << 20

_MAX_ROWS = 100
_MAX_IDS = 10
_MAX_OPEN_FAILURES = 5
_MAX_LINES = 50
_MAX_CHARACTERS = 8000
_CLOSING_BYTES = 200
_MARKS = {"pass": "✅", "xfail": "🟡", "skip": "⚪"}


def render(results: Results, out: Path, room: int = SIZE_LIMIT) -> bytes:
    """At most `room` bytes. A block that does not fit is left out whole, and that is said."""
    verdict = sentences.verdict(results)
    groups = sentences.grouped(each for each in results.results if each.failed)
    heading = [
        f"<h2>{'✅' if verdict == 'PASSED' else '❌'} crossproof: {verdict}</h2>",
        f"<p>{_code(sentences.totals(results))}</p>",
        _lines("Problems", results.problems),
        _lines("Sweeps", sweeps.sentences(results)),
        _lines("Notes", sentences.notes(results)),
    ]
    overview = _matrix(results)
    failures = [
        _failure(group, results, out, is_open=index < _MAX_OPEN_FAILURES)
        for index, group in enumerate(groups)
    ]
    rest = [
        _lines("Warnings", sentences.warnings(results.results)),
        _figures(results),
        _growth(results),
    ]
    kept, left_out, room = [], 0, room - _CLOSING_BYTES
    for block in filter(None, (*heading, overview, *failures, *rest)):
        encoded = f"{block}\n\n".encode()
        if len(encoded) <= room:
            kept.append(encoded)
            room -= len(encoded)
        else:
            left_out += 1
    if left_out and room >= 0:
        closing = f"<p>No room for {counted(left_out, 'more section')}: see {PAGE_FILE}.</p>\n\n"
        kept.append(closing.encode())
    return b"".join(kept)


def _escaped(text: str) -> str:
    return html.escape(printable(text), quote=False).replace("\n", "&#10;")


def _code(text: str) -> str:
    return f"<code>{_escaped(shortened(text, _MAX_CHARACTERS))}</code>"


def _status(status: str) -> str:
    return f"{_MARKS.get(status, '❌')} {_code(status)}"


def _more(number: int, noun: str) -> str:
    return f"<p>{PAGE_FILE} has {counted(number, f'more {noun}')}.</p>" if number > 0 else ""


def _lines(title: str, lines: Sequence[str]) -> str:
    items = "".join(f"<li>{_code(line)}</li>" for line in lines[:_MAX_LINES])
    return items and f"<h3>{title}</h3><ul>{items}</ul>{_more(len(lines) - _MAX_LINES, 'line')}"


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{each}</th>" for each in headings)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return body and f"<table><tr>{head}</tr>\n{body}</table>"


def _matrix(results: Results) -> str:
    grid = matrix.of(results)
    rows = sorted(grid.rows, key=lambda row: (not row.failed, row.all_pass))[:_MAX_ROWS]
    cells = ([_code(row.label), *(_cell(cell, results) for cell in row.cells)] for row in rows)
    table = _table(["model", *map(_code, grid.headings)], cells)
    return table + _more(len(grid.rows) - len(rows), "model")


def _cell(cell: Sequence[Result], results: Results) -> str:
    lines = [f"{_status(s)} {_code(inputs)}" for s, inputs in matrix.inputs_by_status(cell).items()]
    remark = matrix.runner_stand_ins(cell, results).strip()
    return "<br>".join([*lines, _code(remark)] if remark else lines)


def _failure(group: Sequence[Result], results: Results, out: Path, *, is_open: bool) -> str:
    first, others = group[0], len(group) - 1
    title = f"{_status(first.status)} {_code(first.id + sentences.stand_in_label(first))}"
    commands = "\n".join(replay_command(results, each, out) for each in group[:_MAX_IDS])
    likewise = sentences.likewise(group)
    return (
        f"<details{' open' if is_open else ''}>"
        f"<summary>{title}{f' and {others:,} more' if others else ''}</summary>"
        f"<pre>{_code(first.message)}</pre>{likewise and f'<p>{_code(likewise)}</p>'}"
        f"<pre><code>{_escaped(commands)}</code></pre>"
        f"{_more(len(group) - _MAX_IDS, 'such case')}</details>"
    )


def _figures(results: Results) -> str:
    rows, left_out = figures.table(results, _MAX_ROWS)
    table = _table(figures.headings(results), (map(_code, row) for row in rows))
    return table and f"<h3>Size and instructions</h3>{table}{_more(left_out, 'row')}"


def _growth(results: Results) -> str:
    rows, left_out = growth.table(results, _MAX_LINES)
    table = _table(growth.HEADINGS, (map(_code, row) for row in rows))
    return table and f"<h3>What grew</h3>{table}{_more(left_out, 'row')}"
