"""Finds and reads `results.json`."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.base.schema import format_size
from crossproof.base.text_encoding import decode_text
from crossproof.formats.results import RESULTS_FORMAT, Results

RESULTS_FILE = "results.json"
JUNIT_FILE = "junit.xml"
PAGE_FILE = "report.html"
COVERAGE_FILE = "coverage.info"
MAX_BYTES = 2 << 30


def find_results(path: Path) -> list[Path]:
    """`path` itself, or every results.json below it."""
    if not path.exists():
        raise UsageError(
            f"{path} does not exist.", f"Give a {RESULTS_FILE}, or a folder that holds some."
        )
    if not path.is_dir():
        return [path.resolve()]

    def refuse(error: OSError) -> None:
        raise error

    walk = os.walk(path, onerror=refuse)
    return sorted(
        Path(folder, RESULTS_FILE).resolve() for folder, _, files in walk if RESULTS_FILE in files
    )


def read_results(path: Path) -> Results:
    def damaged(how: str) -> UsageError:
        return UsageError(
            f"{shown(path)} is damaged, or is not crossproof's results: {how}.",
            "Download it again, or repeat the run that made it.",
        )

    try:
        if path.stat().st_size > MAX_BYTES:
            raise damaged(f"it is over the limit of {format_size(MAX_BYTES)}")
        text = decode_text(path.read_bytes())
        data = json.loads(text)
    except OSError as error:
        raise UsageError(
            f"Cannot read {shown(path)}: {error.strerror}.", "Check its permissions."
        ) from error
    except (ValueError, RecursionError) as error:
        raise damaged(f"it is not JSON ({error})") from error
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise damaged("it has no format number")
    if version > RESULTS_FORMAT:
        raise UsageError(
            f"{shown(path)} has format {version}, and this crossproof reads {RESULTS_FORMAT}.",
            "Upgrade crossproof.",
        )
    try:
        return Results.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise damaged(f"{place}: {first['msg']}" if place else first["msg"]) from error


def seen_from(out: Path, path: Path) -> str:
    """A path as `OUT/results.json` records it."""
    return os.path.relpath(path, out)


def is_url(source: str) -> bool:
    return "://" in source
