"""docs/reference/flags.md. argparse has no public way to list a parser's arguments."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from types import SimpleNamespace
from typing import NamedTuple, cast

import pytest

from crossproof.cli.arguments import make_parser
from crossproof.pytest_plugin import pytest_addoption
from docgen import markdown
from docgen.markdown import code
from docgen.reading import Undescribed

_INTRODUCTION = """\
These are the flags of each [command](commands.md), as `crossproof COMMAND --help` shows them.
`crossproof --version` prints the version. `OUT` is the output folder."""


class _Row(NamedTuple):
    title: str | None
    """Of its group in `--help`."""
    usage: str
    meaning: str


def text() -> str:
    commands = _commands()
    rows = {name: list(_rows(parser)) for name, parser in commands.items()}
    takers: dict[_Row, list[str]] = defaultdict(list)
    for name, own in rows.items():
        for row in own:
            takers[row].append(name)
    shared: dict[tuple[str, ...], list[_Row]] = defaultdict(list)
    for row, names in takers.items():
        shared[tuple(names)].append(row)

    blocks = [_INTRODUCTION, "## Shared flags"]
    for group in sorted(shared, key=len, reverse=True):
        if len(group) > 1:
            who = "Every command takes" if len(group) == len(commands) else f"{code(group)} take"
            blocks += [f"{who}:", *_tables(shared[group])]
    for name in commands:
        if own := shared[name,]:
            blocks += [f"## {name}", *_tables(own)]
    blocks += ["## pytest", "The [plugin](pytest.md) adds these options to pytest."]
    blocks += _tables(_rows(_plugin_parser()))
    return markdown.page("Flags", "parser's help strings", blocks)


def _commands() -> dict[str, argparse.ArgumentParser]:
    actions = make_parser()._actions
    return next(each.choices for each in actions if isinstance(each, argparse._SubParsersAction))


def _plugin_parser() -> argparse.ArgumentParser:
    """pytest's `addoption` takes what `add_argument` does."""
    parser = argparse.ArgumentParser(prog="pytest")
    group = SimpleNamespace(addoption=parser.add_argument)
    pytest_addoption(cast(pytest.Parser, SimpleNamespace(getgroup=lambda *_: group)))
    return parser


def _rows(parser: argparse.ArgumentParser) -> Iterator[_Row]:
    for group in parser._action_groups:
        is_titled = group not in (parser._positionals, parser._optionals)
        for action in group._group_actions:
            if isinstance(action, argparse._HelpAction) or action.help == argparse.SUPPRESS:
                continue
            if not action.help:
                raise Undescribed(f"{_usage(action)} of `{parser.prog}` needs a help string.")
            yield _Row(
                group.title if is_titled else None, _usage(action), action.help % vars(action)
            )


def _tables(rows: Iterable[_Row]) -> Iterator[str]:
    for title, group in groupby(rows, key=lambda row: row.title):
        if title:
            yield f"### {title[0].upper()}{title[1:]}"
        yield markdown.table(("Argument", "Meaning"), (row[1:] for row in group))


def _usage(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    if not action.option_strings:
        return f"`{value}{'...' if action.nargs in ('*', '+') else ''}`"
    first, *others = action.option_strings
    return code([first if action.nargs == 0 else f"{first} {value}", *others], "or")
