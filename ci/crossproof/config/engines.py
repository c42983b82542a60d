"""`engine: NAME` on a runner: the keys and the sources that a shipped engine brings."""

from itertools import permutations
from pathlib import Path

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.locations import data_root
from crossproof.config.inheritance import anchor, merge
from crossproof.config.yaml_file import Table, read_yaml

_ADDED_TO = ("sources", "include_dirs")


def with_engine(runner: Table, path_keys: frozenset[str]) -> Table:
    """The runner's own keys win, and its sources are added to the engine's."""
    if not isinstance(written := runner.get("engine"), str):
        return runner
    files = _shipped()
    if (name := written.lower()) not in files:
        problem = f"{runner.places['engine']}: unknown engine '{written}'."
        raise UsageError(problem, choices_remedy(name, files))
    engine: Table = anchor(read_yaml(files[name]), files[name].parent, path_keys)
    for given, replaced in permutations(("reference", "reference_runner")):
        if given in runner:
            engine.pop(replaced, None)
    own = Table()
    for key, value in runner.items():
        spelt = f"{key}+" if key in _ADDED_TO else key
        own[spelt], own.places[spelt] = name if key == "engine" else value, runner.places[key]
    return merge(engine, own)


def _shipped() -> dict[str, Path]:
    return {each.parent.name: each for each in sorted(data_root().glob("runners/*/engine.yaml"))}
