"""Chooses which of a GitHub run's artifacts a replay needs, and downloads those."""

import fnmatch
import re
from collections.abc import Sequence
from pathlib import Path

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.github.client import Artifact, Client
from crossproof.github.names import target_of
from crossproof.github.runs import WorkflowRun, find_token
from crossproof.store.access import require_network
from crossproof.workspace.workspace import Workspace


def download_artifacts(
    workspace: Workspace, run: WorkflowRun, folder: Path, names: Sequence[str], cases: Sequence[str]
) -> dict[str, Path]:
    """The files, by artifact name. `names` and `cases` are globs, and may be empty."""
    require_network(run.url)
    client = Client(run, find_token(run, workspace.executor), workspace.progress)
    files = {}
    for artifact in _choose(run, client.artifacts(), names, cases):
        files[artifact.name] = folder / str(artifact.id)
        client.download(artifact, files[artifact.name])
    return files


def _choose(
    run: WorkflowRun, listed: Sequence[Artifact], names: Sequence[str], cases: Sequence[str]
) -> list[Artifact]:
    if run.artifact is not None:
        if linked := [each for each in listed if each.id == run.artifact]:
            return linked
        raise UsageError(
            f"{run.url} has no artifact {run.artifact}.",
            "A job that is run again replaces its artifacts. Replay the run's own URL.",
        )
    newest = {each.name: each for each in listed}
    for pattern in names:
        if not fnmatch.filter(newest, pattern):
            raise UsageError(
                f"{run.url} has no artifact '{pattern}'.", choices_remedy(pattern, newest)
            )
    if names:
        return [
            each for each in newest.values() if any(fnmatch.fnmatch(each.name, n) for n in names)
        ]
    targets = {name: target for name in newest if (target := target_of(name))}
    if not targets:
        others = f"Choose one with --artifact: {', '.join(sorted(newest)[:20])}."
        raise UsageError(
            f"{run.url} has no artifact named like a bundle.",
            others if newest else "Its builds may still be running, or have failed early.",
        )
    for pattern in cases:
        if not any(_may_match(pattern, target) for target in targets.values()):
            raise UsageError(
                f"{run.url} has no bundle for the case '{pattern}'.",
                choices_remedy(pattern.partition("/")[0], set(targets.values())),
            )
    return [
        newest[name]
        for name, target in targets.items()
        if not cases or any(_may_match(pattern, target) for pattern in cases)
    ]


def _may_match(pattern: str, target: str) -> bool:
    """Whether the glob could match a case of this target. A `*` also matches slashes."""
    literal, *rest = re.split(r"[*?[]", pattern, maxsplit=1)
    return literal.startswith(f"{target}/") or (bool(rest) and target.startswith(literal))
