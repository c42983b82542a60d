"""The target-by-model table, and the reason for everything that did not pass."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crossproof.base.errors import ExitStatus
from crossproof.base.files import shown
from crossproof.base.wording import counted
from crossproof.formats.results import Result, Results
from crossproof.formats.results_file import PAGE_FILE
from crossproof.report import figures, growth, matrix, sentences, sweeps
from crossproof.report.replay_command import replay_command
from crossproof.report.text import one_line, printable

_LOG_COLUMNS = 100
_CELL_FRAME = len("│  ")
_MAX_ROWS = 60
_MAX_FIGURE_ROWS = 24
_MAX_GROWTH_ROWS = 12
_MAX_IDS = 6
_MAX_WARNINGS = 20
_STYLES = {"pass": "green", "xfail": "yellow", "skip": "yellow"}


def print_results(console: Console, results: Results, out: Path) -> None:
    for group in sentences.grouped(each for each in results.results if each.failed):
        log = out / group[0].log if group[0].log else None
        others = sentences.likewise(group)
        named = group[:1] if others else group
        print_failure(console, group[0].status, [each.id for each in named], group[0].message, log)
        for result in named[:_MAX_IDS]:
            console.print(Text(f"    $ {replay_command(results, result, out)}"), soft_wrap=True)
        if others:
            console.print(Text(f"    {one_line(others)}"), soft_wrap=True)
    _print_warnings(console, results.results)
    _print_table(console, results)
    _print_figures(console, figures.headings(results), 2, *figures.table(results, _MAX_FIGURE_ROWS))
    _print_figures(console, growth.HEADINGS, 4, *growth.table(results, _MAX_GROWTH_ROWS))
    for note in sentences.notes(results):
        console.print(Text(printable(note)), soft_wrap=True)
    for sentence in sweeps.sentences(results):
        console.print(Text(one_line(sentence), "bold"), soft_wrap=True)
    for problem in results.problems:
        console.print(Text.assemble(_status("error"), " ", printable(problem)), soft_wrap=True)
    console.print(Text(f"Report: {one_line(shown(out / PAGE_FILE))}"), soft_wrap=True)
    style = "bold green" if results.exit_status is ExitStatus.PASSED else "bold red"
    summary = f"{sentences.verdict(results)}. {sentences.totals(results)}"
    console.print(Text(one_line(summary), style), soft_wrap=True)


def print_failure(
    console: Console, status: str, ids: Sequence[str], message: str, log: Path | None
) -> None:
    console.print()
    for case_id in ids[:_MAX_IDS]:
        console.print(Text.assemble(_status(status), " ", one_line(case_id)), soft_wrap=True)
    if len(ids) > _MAX_IDS:
        console.print(Text(f"and {len(ids) - _MAX_IDS:,} more"))
    lines = [*printable(message).splitlines(), *([f"Log: {one_line(shown(log))}"] if log else [])]
    console.print(Text("\n".join(f"    {line}" for line in lines)), soft_wrap=True)


def _status(status: str) -> Text:
    return Text(one_line(status), _STYLES.get(status, "bold red"))


def _print_warnings(console: Console, results: Sequence[Result]) -> None:
    warnings = sentences.warnings(results)
    if warnings:
        console.print()
    for warning in warnings[:_MAX_WARNINGS]:
        console.print(Text.assemble(("warning", "yellow"), " ", one_line(warning)), soft_wrap=True)
    if (left_out := len(warnings) - _MAX_WARNINGS) > 0:
        console.print(Text(f"results.json has {counted(left_out, 'more warning')}."))


def _print_table(console: Console, results: Results) -> None:
    grid = matrix.of(results)
    if not grid.rows:
        return
    rows = grid.rows if len(grid.rows) <= _MAX_ROWS else [r for r in grid.rows if not r.all_pass]
    lines = [[Text(one_line(each)) for each in ("model", *grid.headings)]]
    for row in rows:
        lines.append([Text(one_line(row.label)), *(_cell(cell, results) for cell in row.cells)])
    if hidden := len(grid.rows) - len(rows):
        label = Text(counted(hidden, "other model" if rows else "model"))
        folded = [row for row in grid.rows if row.all_pass]
        columns = zip(*(row.cells for row in folded), strict=True)
        lines.append([label, *(_folded_cell(column, results) for column in columns)])
    # A terminal's cells wrap. A log's stay whole for grep, and its targets go on in another table.
    width = _table_width(console)
    targets = range(1, len(lines[0]))
    for part in [targets] if console.is_terminal else _side_by_side(lines, width):
        table = Table(box=box.SQUARE)
        for index in (0, *part):
            table.add_column(lines[0][index], overflow="fold")
        for line in lines[1:]:
            table.add_row(*(line[index] for index in (0, *part)))
        console.print()
        console.print(table, width=width)


def _table_width(console: Console) -> int:
    return console.width if console.is_terminal else min(console.width, _LOG_COLUMNS)


def _side_by_side(lines: Sequence[Sequence[Text]], width: int) -> list[Sequence[int]]:
    """The columns after the first, in runs that fit beside it."""
    first, *widths = (
        _CELL_FRAME + max(cell_len(part) for cell in column for part in cell.plain.split("\n"))
        for column in zip(*lines, strict=True)
    )
    runs: list[Sequence[int]] = []
    room = 0
    for index, needed in enumerate(widths, 1):
        if needed > room:
            runs.append([])
            room = width - first - 1
        runs[-1] = [*runs[-1], index]
        room -= needed
    return runs


def _cell(cell: list[Result], results: Results) -> Text:
    lines = (
        Text.assemble(_status(status), one_line(f" {inputs}"))
        for status, inputs in matrix.inputs_by_status(cell).items()
    )
    return Text("\n").join(lines) + one_line(matrix.runner_stand_ins(cell, results))


def _folded_cell(column: Sequence[list[Result]], results: Results) -> Text:
    cases = [result for cell in column for result in cell]
    return _status("pass" if cases else "") + one_line(matrix.runner_stand_ins(cases, results))


def _print_figures(
    console: Console, headings: Sequence[str], labels: int, rows: list[list[str]], left_out: int
) -> None:
    """The columns after the first `labels` are numbers."""
    if not rows:
        return
    table = Table(box=None, header_style="bold")
    for index, title in enumerate(headings):
        table.add_column(title, justify="left" if index < labels else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    console.print()
    console.print(table, width=_table_width(console))
    if left_out:
        console.print(Text(f" {PAGE_FILE} has {counted(left_out, 'more row')}."))
    console.print()
