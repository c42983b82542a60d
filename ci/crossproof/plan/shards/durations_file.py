"""Reads and writes a durations file: JSON, with one sorted line for each build."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

from crossproof.base.errors import UsageError
from crossproof.base.files import replacing, shown
from crossproof.config.project_file import ProjectFile
from crossproof.plan.shards.durations import Durations, build_of

FORMAT = 1
MAX_SECONDS = 10**7
_MAX_BYTES = 64 << 20
_MEND = "Put that right, or delete the file and write it again with `crossproof durations`."


def configured_file(project: ProjectFile) -> Path | None:
    written = project.settings.durations
    return project.root / written if written else None


def read_configured(project: ProjectFile) -> Durations | None:
    path = configured_file(project)
    return read_durations(path, f"{project.place('durations')}: ") if path else None


def read_durations(path: Path, place: str = "") -> Durations:
    """`place` is where a config names the file."""
    name, milliseconds = shown(path), {}
    for build, sets in _builds(_parsed(_read(path, place), name), name).items():
        if build.count("/") < 3 or not isinstance(sets, dict) or any("/" in key for key in sets):
            raise UsageError(
                f"{name}: the entry for {build[:200]!r} is not like "
                '"TARGET/TOOLCHAIN/RUNNER/MODEL": {"INPUTS": SECONDS}.',
                _MEND,
            )
        for inputs, seconds in sets.items():
            if type(seconds) not in (int, float) or not 0 <= seconds <= MAX_SECONDS:
                raise UsageError(
                    f"{name}: {build}/{inputs} has {json.dumps(seconds)[:40]}, which is not a "
                    f"number of seconds from 0 to {MAX_SECONDS:,}.",
                    _MEND,
                )
            milliseconds[f"{build}/{inputs}"] = round(seconds * 1000)
    return Durations(milliseconds)


def write_durations(durations: Durations, path: Path) -> None:
    """Whatever else the user has put in the file stays, such as a comment."""
    before = _parsed(_read(path, ""), shown(path)) if path.exists() else {}
    others = {key: value for key, value in before.items() if key not in ("format", "seconds")}
    head, lines = json.dumps({"format": FORMAT, **others}).removesuffix("}"), []
    for build, cases in groupby(sorted(durations.recorded, key=build_of), build_of):
        sets = {each.rpartition("/")[2]: durations.recorded[each] / 1000 for each in cases}
        lines.append(f"\n  {json.dumps(build)}: {json.dumps(sets)}")
    with replacing(path.resolve()) as file:
        file.write(f'{head}, "seconds": {{{",".join(lines)}\n}}}}\n'.encode())


def _read(path: Path, place: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"{place}Cannot read the durations in {shown(path)}: {error.strerror}.",
            "Check the path. `crossproof durations` writes such a file from a run's results.",
        ) from error
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{shown(path)} is too large for a durations file.", "Check the path.")
    return data


def _parsed(data: bytes, name: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table = {}
        for key, value in pairs:
            if key in table:
                raise UsageError(f"{name}: {key[:200]!r} is there twice.", "Keep one of them.")
            table[key] = value
        return table

    try:
        return json.loads(data, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        if error.doc.startswith("<<<<<<<", error.pos):
            raise UsageError(
                f"{name}:{error.lineno}: has a merge conflict.",
                "Take either side. The figures only balance the shards.",
            ) from error
        raise UsageError(f"{name}:{error.lineno}: is not JSON: {error.msg}.", _MEND) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not JSON text.", "Check the path.") from error


def _builds(document: Any, name: str) -> dict[str, Any]:
    table = document if isinstance(document, dict) else {}
    version, builds = table.get("format"), table.get("seconds")
    if "results" in table:
        raise UsageError(
            f"{name} holds a run's results, and not durations.",
            f"`crossproof durations {name}` writes a durations file from it.",
        )
    if type(version) is int and version > FORMAT:
        raise UsageError(
            f"{name} has format {version}, and this crossproof reads {FORMAT}.",
            "Upgrade crossproof.",
        )
    if version != FORMAT or not isinstance(builds, dict):
        raise UsageError(
            f'{name} is not a durations file, which has "format": {FORMAT} and "seconds".',
            "Check the path. `crossproof durations` writes one from a run's results.",
        )
    return builds
