"""Runs the commands that make models' files."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from crossproof.base.errors import CrossproofError, UsageError
from crossproof.config.project import Make
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.user_environment import expand_with_environment, joined, passed_on_with
from crossproof.formats.results import Failure
from crossproof.plan.cases import PlannedModel
from crossproof.workspace.workspace import Workspace


def make_models(
    workspace: Workspace, project_root: Path, models: Iterable[PlannedModel]
) -> dict[Path, Failure]:
    """Returns why, for each file that was not made."""
    makers: dict[Path, PlannedModel] = {}
    for model in (each for each in models if each.settings.make):
        first = makers.setdefault(model.path, model)
        if first.settings.make != model.settings.make:
            raise UsageError(
                f"{first.place} and {model.place} make {model.shown_path} in different ways.",
                "Give each its own `path`.",
            )

    def make(path: Path) -> Failure | None:
        model = makers[path]
        assert model.settings.make
        try:
            return _make(workspace, project_root, model, model.settings.make)
        except CrossproofError as error:
            return Failure.from_error(error, f"{model.shown_path}: ")
        except OSError as error:
            message = f"Cannot replace {model.shown_path}: {error.strerror}."
            return Failure(status="error", message=message, cause="environment")

    outcomes = workspace.each("Making models", make, makers, "model")
    return {path: failure for path, failure in outcomes.items() if failure}


def _make(workspace: Workspace, cwd: Path, model: PlannedModel, make: Make) -> Failure | None:
    variables = {"output": str(model.path), "python": sys.executable}
    expand = partial(expand_with_environment, variables=variables)
    step = Step(
        expand(make.run),
        cwd,
        env=passed_on_with(joined(make.variables, expand)),
        limits=Limits(seconds=make.timeout, output_bytes=64 << 20),
        roots=workspace.roots(cwd),
        on_host=True,
    )
    model.path.parent.mkdir(parents=True, exist_ok=True)
    # Out of the way, so that it cannot pass for a new file. It comes back if none is made.
    earlier = model.path.with_name(f".{model.path.name}.before-crossproof")
    if model.path.exists():
        model.path.replace(earlier)
    made = False
    try:
        outcome = workspace.executor.run(step)
        made = outcome.ok and model.path.is_file()
    finally:
        if made:
            earlier.unlink(missing_ok=True)
        elif earlier.exists():
            earlier.replace(model.path)
    return None if made else _failure(model, outcome)


def _failure(model: PlannedModel, outcome: Outcome) -> Failure:
    if outcome.ok:
        why = " without writing it. Have it write to ${output}."
    else:
        last_words = outcome.output.strip().rpartition("\n")[2][:500]
        why = f": {last_words}" if last_words else "."
    message = f"The command that makes {model.shown_path} {outcome.summary}{why}"
    return Failure(status="build-error", message=message, log=outcome.transcript)
