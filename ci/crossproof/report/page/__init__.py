"""report.html: one file that holds its data, style and script, and may load nothing else."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from crossproof.base import sweep_names
from crossproof.config.metrics import METRICS
from crossproof.formats.profile import Profile
from crossproof.formats.results import Result, Results
from crossproof.report import figures, matrix, sentences, sweeps
from crossproof.report.replay_command import replay_command
from crossproof.report.text import printable

_SCRIPTS = ("elements.js", "plots.js", "profile.js", "detail.js", "tables.js", "main.js")
_MAX_NOTES = 30
_FIELDS = {
    *("id", "target", "toolchain", "runner", "model", "inputs", "status", "message", "warnings"),
    *(
        "max_abs_error",
        "metrics",
        "baseline",
        "details",
        "error_by_call",
        "reference",
        "log",
        "partial",
        "tests",
    ),
    *("checks", "waived", "calls", "notes", "growth", "test_results"),
}


def render(results: Results, out: Path) -> bytes:
    folder = files(__package__)
    style = (folder / "page.css").read_text(encoding="utf-8")
    script = '"use strict";\n' + "".join(
        (folder / name).read_text(encoding="utf-8") for name in _SCRIPTS
    )
    data = json.dumps(_data(results, out), separators=(",", ":"))
    verdict = sentences.verdict(results)
    page = Template((folder / "page.html").read_text(encoding="utf-8")).substitute(
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),
        verdict=verdict.capitalize(),
        tone="good" if verdict == "PASSED" else "bad",
        totals=_text(sentences.totals(results)),
        problems="".join(f'<p class="problem">{_text(each)}</p>' for each in results.problems),
        sweeps="".join(f"<li>{_text(each)}</li>" for each in sweeps.sentences(results)),
        notes="".join(f"<li>{_text(each)}</li>" for each in sentences.notes(results)[:_MAX_NOTES]),
    )
    return page.encode()


def _text(text: str) -> str:
    return html.escape(printable(text))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(results: Results, out: Path) -> dict[str, Any]:
    grid, shared = matrix.of(results), dict[str, int]()
    shown = figures.shown(results)
    data = {
        "headings": [printable(each) for each in grid.headings],
        "metrics": {
            name: metric._asdict()
            for name, metric in METRICS.items()
            if name in shown or not metric.is_headline
        },
        "figures": shown,
        "otherToolchains": list(results.baseline.other_toolchains) if results.baseline else [],
        "limits": results.baseline.max_growth if results.baseline else None,
        "rows": [
            {
                "label": printable(row.label),
                "cells": [
                    [_case(each, results, out, shared) for each in cell] for cell in row.cells
                ],
                "remarks": [printable(matrix.runner_stand_ins(c, results)) for c in row.cells],
            }
            for row in grid.rows
        ],
    }
    return data | {"shared": list(map(json.loads, shared))}


def _profile(profile: Profile, shared: dict[str, int]) -> dict[str, int]:
    """Each part by its position in `shared`. A model's input sets have most of them in common."""
    parts = profile.model_dump(mode="json", exclude={"lines", "unlisted"}, exclude_defaults=True)
    return {name: shared.setdefault(json.dumps(part), len(shared)) for name, part in parts.items()}


def _case(result: Result, results: Results, out: Path, shared: dict[str, int]) -> dict[str, Any]:
    case = result.model_dump(mode="json", include=_FIELDS, exclude_defaults=True)
    case |= {key: printable(value) for key, value in case.items() if isinstance(value, str)}
    if result.sweep:
        case["values"] = sweep_names.spelled(result.sweep)
    if result.profile:
        case["profile"] = _profile(result.profile, shared)
    if label := sentences.stand_in_label(result):
        case["standIn"] = printable(label.strip(" ()"))
    if result.failed:
        case["failed"] = True
    if result.failed or result.status == "xfail":
        case["command"] = replay_command(results, result, out)
    return case
