"""The command that runs one case again."""

import os
from pathlib import Path

from crossproof.base.files import shown
from crossproof.config.metrics import DEFAULT_MAX_GROWTH, HEADLINES
from crossproof.formats.results import BaselineRecord, Result, Results
from crossproof.formats.results_file import is_url
from crossproof.report.text import shell_word


def replay_command(results: Results, result: Result, out: Path) -> str:
    """One line, for a shell in the current folder. A case with no bundle has to be built anew."""
    replay = results.replay_of(result)
    if replay is None or not replay.sources:
        planned = result.target in results.targets
        words = ["test", "--target", result.target, *(["--case", result.id] if planned else [])]
        words += ["--toolchain", "licensed"] if result.toolchain == "licensed" else []
    else:
        words = ["replay", *(_source(each, out) for each in replay.sources)]
        words += replay.other_model or ["--case", result.id]
        words += [word for name in replay.artifacts for word in ("--artifact", name)]
        words += ["--docker"] if replay.docker else []
        words += ["--allow-native"] if replay.allow_native else []
        words += ["--config", replay.config] if replay.config else []
        words += ["--timeout", f"{replay.timeout:g}"] if replay.timeout else []
        # A CI job's baseline is not on the machine that replays it.
        if result.baseline and result.status == "over-budget" and not is_url(replay.sources[0]):
            words += _baseline_flags(results.baseline)
    return " ".join(["crossproof", *map(shell_word, words)])


def _source(source: str, out: Path) -> str:
    place = source if is_url(source) else shown(Path(os.path.normpath(out / source)))
    return f"./{place}" if place.startswith("-") else place


def _baseline_flags(baseline: BaselineRecord | None) -> list[str]:
    if baseline is None:
        return []
    if baseline.max_growth == dict.fromkeys(HEADLINES, DEFAULT_MAX_GROWTH):
        return ["--baseline", baseline.source]
    limits = [f"{metric}={limit:g}" for metric, limit in baseline.max_growth.items()]
    return ["--baseline", baseline.source, "--max-growth", ",".join(["off", *limits])]
