"""Finds and loads a project's config."""

from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.config.catalog import Catalog
from crossproof.config.project import Project
from crossproof.config.sweep import Sweep, expand
from crossproof.config.validation import place_of, validate
from crossproof.config.yaml_file import Items, Table, read_yaml

CONFIG_NAMES = ("crossproof.yaml", "crossproof.yml")
_MAY_HOLD_BLANKS = ("ci", "define", "defines", "options")


@dataclass(frozen=True)
class ProjectFile:
    path: Path | None
    """None where there is no config, and every setting has its default."""
    root: Path
    settings: Project
    catalog: Catalog
    written: Table
    sweeps: dict[int, Sweep] = field(default_factory=dict)
    """By position in `settings.models`, which has only the first model of each."""

    @classmethod
    def of_defaults(cls, root: Path) -> "ProjectFile":
        return cls(None, root, Project(), Catalog(), Table())

    def place(self, *location: str | int) -> str:
        """The `file:line` of a setting."""
        return place_of(self.written, location, shown(self.path) if self.path else "")


def config_in(folder: Path) -> Path | None:
    """In any case, as on a Mac: one that was passed over would take its budgets with it."""
    found = sorted(each for each in folder.glob("[cC]*") if each.name.lower() in CONFIG_NAMES)
    if len(found) > 1:
        raise UsageError(
            f"Both {shown(found[0])} and {shown(found[1])} exist.",
            "Remove one, or choose with --config.",
        )
    return found[0] if found else None


def load_project(config: Path | None) -> ProjectFile:
    """Load `config`, or else the one in the current folder, if there is one."""
    path = config or config_in(Path.cwd())
    if path is None:
        return ProjectFile.of_defaults(Path.cwd())
    if path.is_dir():
        path = config_in(path) or path / CONFIG_NAMES[0]
    root = path.parent.resolve()
    written = read_yaml(path)
    # A key such as `x-defaults` is a place for YAML anchors.
    for key in [key for key in written if key.startswith("x-")]:
        del written[key]
    plain, sweeps = _with_sweeps_apart(written)
    settings = validate(Project, plain, shown(path))
    _refuse_blanks(written)
    catalog = Catalog(written.get("define"), root, root / path.name)
    return ProjectFile(path, root, settings, catalog, written, sweeps)


def _with_sweeps_apart(written: Table) -> tuple[Table, dict[int, Sweep]]:
    listed = written.get("models")
    entries = listed if isinstance(listed, Items) else [listed]
    expanded = (
        (index, expand(entry, index, place_of(written, ("models", index), "")))
        for index, entry in enumerate(entries)
    )
    sweeps = {index: sweep for index, sweep in expanded if sweep}
    if not sweeps:
        return written, {}
    plain = copy(written)
    plain["models"] = models = copy(entries)
    for index, sweep in sweeps.items():
        models[index] = sweep.models[0]
    return plain, sweeps


def _refuse_blanks(value: object) -> None:
    """A budget or a reference whose value was lost must not quietly stop applying."""
    if isinstance(value, list):
        for item in value:
            _refuse_blanks(item)
    elif isinstance(value, Table):
        for key, item in value.items():
            if key in value.blank:
                raise UsageError(
                    f"{value.places[key]}: '{key}' has no value.",
                    "Give it one, remove it, or write `null` if you mean none.",
                )
            if key not in _MAY_HOLD_BLANKS:
                _refuse_blanks(item)
