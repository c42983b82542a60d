"""Collects the models that a config and a command line name."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.base import sweep_names
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.config.project import Model
from crossproof.config.project_file import ProjectFile
from crossproof.config.sweep import Sweep
from crossproof.plan import paths, sweeps
from crossproof.plan.cases import InputSet, PlannedModel
from crossproof.plan.data_sets import data_sets, own_input_sets
from crossproof.plan.input_sets import check_xfails, find_input_sets
from crossproof.tensors.bundled_program import is_bundled
from crossproof.workspace.output.layout import is_run_folder

MAX_CASES = 200_000

_SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")


@dataclass(frozen=True)
class _Found:
    path: Path
    settings: Model
    place: str
    listed_by_name: bool
    """False where a glob or a folder found it."""
    sweep: Sweep | None = None
    pattern: Path | None = None
    """Where a sweep's values are in its path, that path with the variables' names."""

    @property
    def family(self) -> tuple[object, Path]:
        """The same for all the models that a sweep makes of one file."""
        return self.sweep or id(self), self.pattern or self.path


def collect_models(
    project: ProjectFile, arguments: Sequence[str], inputs: Sequence[str], target_count: int = 1
) -> list[PlannedModel]:
    """The models in `arguments`, or else the config's. `inputs` overrides their input sets."""
    entries = _from_arguments(project, arguments) if arguments else _from_config(project)
    if not entries:
        source = f"{shown(project.path)} lists no models" if project.path else "No models given"
        raise UsageError(
            f"{source}.",
            "Name one, as in `crossproof test model.onnx`, or list them under `models:` in "
            "crossproof.yaml.",
        )
    families = defaultdict(list)
    for entry in entries:
        families[entry.family].append(entry)
    models, cases = [], 0
    for first, name in _with_names([members[0] for members in families.values()]):
        planned = []
        for entry in families[first.family]:
            own_name = sweep_names.joined(name, entry.settings.sweep)
            planned.append(_planned(project, entry, own_name, inputs))
            cases += target_count * len(planned[-1].input_sets) * max(len(entry.settings.runner), 1)
            _refuse_too_many(cases)
        models += sweeps.completed(project, first.sweep, planned) if first.sweep else planned
    return models


def _refuse_too_many(cases: int) -> None:
    if cases > MAX_CASES:
        raise UsageError(f"The plan has over {MAX_CASES:,} cases.", "Split the project in two.")


def _from_config(project: ProjectFile, *, tolerate_missing: bool = False) -> list[_Found]:
    entries: list[_Found] = []
    for index, settings in enumerate(project.settings.models):
        place = project.place("models", index)
        try:
            if sweep := project.sweeps.get(index):
                entries += _swept(project, sweep, place)
            else:
                entries += _expand(project, settings, project.root, place)
        except UsageError:
            if not tolerate_missing:
                raise
        _refuse_too_many(len(entries))
    # An entry for one file takes the place of a glob's match, unless it has a name of its own.
    overridden = {
        _identity(entry) for entry in entries if entry.listed_by_name and not entry.settings.name
    }
    return [each for each in entries if each.listed_by_name or _identity(each) not in overridden]


def _swept(project: ProjectFile, sweep: Sweep, place: str) -> Iterator[_Found]:
    for settings in sweep.models:
        for entry in _expand(project, settings, project.root, place):
            varies = settings.path != sweep.path and entry.listed_by_name
            yield replace(entry, sweep=sweep, pattern=project.root / sweep.path if varies else None)


def _from_arguments(project: ProjectFile, arguments: Sequence[str]) -> list[_Found]:
    configured = defaultdict(list)
    for entry in _from_config(project, tolerate_missing=True):
        configured[entry.path.resolve()].append(entry)
    found: dict[Path, list[_Found]] = {}
    for argument in arguments:
        if not argument:
            raise UsageError("A model's path is empty.", "Check the shell variable that gave it.")
        if listed := configured.get(Path(os.path.realpath(argument))):
            # It need not exist yet, if a command makes it.
            found[listed[0].path.resolve()] = listed
            continue
        if os.path.isdir(argument):  # noqa: PTH112 - Path's raises on an overlong name
            # No search finds a C function, a file of another suffix, or one yet to be made.
            inside = _configured_in(Path(argument), configured)
            found |= inside
            if inside and not _search(project, Path(argument)):
                continue
        for entry in _expand(project, Model(path=argument), Path.cwd(), ""):
            path = entry.path.resolve()
            relative = project.root / os.path.relpath(entry.path, project.root)
            found[path] = configured.get(path) or [replace(entry, path=relative)]
    return [entry for entries in found.values() for entry in entries]


def _configured_in(folder: Path, configured: dict[Path, list[_Found]]) -> dict[Path, list[_Found]]:
    top = folder.resolve()
    return {
        path: entries
        for path, entries in configured.items()
        if any(entry.path.parent.resolve().is_relative_to(top) for entry in entries)
    }


def _identity(entry: _Found) -> tuple[str, tuple[str, ...]]:
    return os.path.normpath(entry.path), entry.settings.runner


def _expand(project: ProjectFile, settings: Model, root: Path, place: str) -> Iterator[_Found]:
    if settings.make:
        yield _Found(paths.to_be_made(settings.path, root, place), settings, place, True)
        return
    by_name = not paths.is_pattern(settings.path, root)
    for path in paths.find(settings.path, root, "model", place):
        if path.is_dir():
            for inner in _models_in(project, path, place):
                yield _Found(inner, settings, place, listed_by_name=False)
        else:
            yield _Found(path, settings, place, by_name)


def _models_in(project: ProjectFile, folder: Path, place: str) -> list[Path]:
    if found := _search(project, folder):
        return found
    raise UsageError(
        f"{f'{place}: ' if place else ''}{shown(folder)} holds no models.",
        f"A folder is searched for {', '.join(_model_suffixes(project))} files. List a C function "
        "in crossproof.yaml, with its signature.",
    )


def _search(project: ProjectFile, folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(
            f"Cannot search {shown(Path(error.filename))} for models: {error.strerror}.",
            "Check its permissions, or name the models one by one.",
        ) from error

    suffixes, found = _model_suffixes(project), []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED_FOLDERS]
        folders[:] = [name for name in folders if not is_run_folder(Path(parent, name))]
        found += [
            Path(parent, name)
            for name in files
            if name.lower().endswith(suffixes) and name[0] != "."
        ]
    return sorted(found)


def _model_suffixes(project: ProjectFile) -> tuple[str, ...]:
    runners = [project.catalog.runners[name] for name in project.catalog.runners.names]
    # A file that needs a declared signature is no model until a config says so.
    suffixes = {s for each in runners if "signature" not in each.keys for s in each.suffixes}
    return tuple(sorted(suffixes))


def _with_names(entries: list[_Found]) -> list[tuple[_Found, str]]:
    """Name each model by its file, adding its function or folders where that is not enough."""
    choices = [_candidate_names(entry) for entry in entries]
    names = [candidates[0] for candidates in choices]
    namesakes = defaultdict(list)
    for index, entry in enumerate(entries):
        namesakes[names[index], entry.path.suffix.lower(), entry.settings.runner].append(index)
    for indices in namesakes.values():
        for level in range(max(len(choices[index]) for index in indices)):
            attempt = [choices[index][min(level, len(choices[index]) - 1)] for index in indices]
            if len(set(attempt)) == len(attempt):
                for index, name in zip(indices, attempt, strict=True):
                    names[index] = name
                break
    # A Mac may spell an accent in two characters, and a case's id must not depend on that.
    composed = (unicodedata.normalize("NFC", name) for name in names)
    return list(zip(entries, composed, strict=True))


def _candidate_names(entry: _Found) -> list[str]:
    if entry.settings.name is not None:
        return [entry.settings.name]
    path = entry.pattern or entry.path
    stem = path.stem
    folders = Path(os.path.normpath(path)).parent.parts[1:]
    in_folders = [".".join([*folders[-count:], stem]) for count in range(1, len(folders) + 1)]
    if stem == "model" and folders and data_sets(entry.path):
        return [".".join(folders[-count:]) for count in range(1, len(folders) + 1)]
    if function := (entry.sweep or entry.settings).function:
        return [stem, f"{stem}.{function}", *in_folders, *(f"{n}.{function}" for n in in_folders)]
    return [stem, *in_folders]


def _own_input_sets(project: ProjectFile, entry: _Found) -> tuple[InputSet, ...]:
    """The project's `inputs` replace those of ONNX's test folders, but not a file's own."""
    if "inputs" in project.settings.model_fields_set and not is_bundled(entry.path):
        return ()
    return own_input_sets(entry.path, is_made=bool(entry.settings.make))


def _planned(project: ProjectFile, entry: _Found, name: str, inputs: Sequence[str]) -> PlannedModel:
    settings, root, place = entry.settings, project.root, entry.place
    if not name.strip(".") or "/" in name or not name.isprintable():
        raise UsageError(
            f"{place or entry.path.parent}: {name!r} cannot name a model.",
            "Give it a printable `name` with no slash.",
        )
    if settings.signature and settings.signature.call_keys and "-w" in settings.flags:
        # It would also silence the errors for an argument that does not suit its parameter.
        heard = (*(flag for flag in settings.flags if flag != "-w"), "-Wno-error")
        settings = settings.model_copy(update={"flags": heard})
    stored: dict[str, tuple[Path, ...]] | None = None
    if inputs:
        input_sets = find_input_sets(inputs, Path.cwd(), "--inputs")
    elif settings.inputs:
        input_sets = find_input_sets(settings.inputs, root, place)
    elif own := _own_input_sets(project, entry):
        input_sets = own
        stored = None if settings.reference else {s.name: (s.file,) for s in own if s.file}
    else:
        input_sets = find_input_sets(project.settings.inputs, root, project.place("inputs"))
    # With --inputs or test folders, a set that an xfail names may be absent from this run alone.
    if not (inputs or any(each.file and each.file.is_dir() for each in input_sets)):
        check_xfails(settings, input_sets, place)
    if settings.reference and settings.reference.outputs:
        stored = {
            input_set: paths.find_all(files, root, "file of expected outputs", place)
            for input_set, files in settings.reference.outputs.items()
        }
        if not (inputs or settings.inputs):
            # Nobody could have stored outputs for a set that the model never asked for.
            input_sets = tuple(s for s in input_sets if not s.is_edges or s.name in stored)
    return PlannedModel(
        name=name,
        path=entry.path,
        shown_path=os.path.relpath(entry.path, root),
        settings=settings,
        input_sets=input_sets,
        sources=paths.find_all(settings.sources, root, "source file", place),
        include_dirs=paths.find_all(settings.include_dirs, root, "include folder", place),
        stored_outputs=stored,
        place=place,
    )
