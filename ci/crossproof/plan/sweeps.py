"""What a sweep adds to its models: the defines, and which of them may well give only zeros."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.config.project import Model
from crossproof.config.project_file import ProjectFile
from crossproof.config.signature import number_in
from crossproof.config.sweep import Sweep
from crossproof.plan import flags, paths
from crossproof.plan.cases import PlannedModel
from crossproof.plan.model_code import ModelCode

_SEARCH = re.compile(r"-(?:I|iquote|isystem|idirafter)(.+)")

_Code = tuple[tuple[Path, ...], tuple[Path, ...]]
"""A model's sources, and the folders that their headers are in."""


def completed(
    project: ProjectFile, sweep: Sweep, models: Sequence[PlannedModel]
) -> list[PlannedModel]:
    """`models` are those that `sweep` makes of one file."""
    listed = [_code_of(model, project.root) for model in models]
    macros = {
        code: _macros(project, sweep, model, ModelCode(*code))
        for code, model in dict(zip(listed, models, strict=True)).items()
    }
    fullest = max(_fullness(model.settings) for model in models)
    return [
        replace(_with_defines(model, macros[code]), is_corner=_fullness(model.settings) < fullest)
        for model, code in zip(models, listed, strict=True)
    ]


def _with_defines(model: PlannedModel, macros: Sequence[str]) -> PlannedModel:
    defines = {name: model.settings.sweep[name] for name in macros}
    settings = model.settings.model_copy(update={"defines": model.settings.defines | defines})
    return replace(model, settings=settings, swept_defines=defines)


def _fullness(settings: Model) -> tuple[int, int]:
    """The least is a corner: the index of the largest of one element is 0, and so is any x * 0."""
    inputs = settings.signature.inputs if settings.signature else ()
    zeros = sum(number_in(value) == 0 for value in settings.sweep.values())
    return sum(math.prod(each.shape) for each in inputs), -zeros


def _code_of(model: PlannedModel, root: Path) -> _Code:
    reference, options = model.settings.reference, list(flags.options(model.settings.flags))
    written = [reference.source, *(reference.sources or ())] if reference else []
    others = paths.find_all(filter(None, written), root, "reference", model.place)
    searched = [root / found[1] for each in options if (found := _SEARCH.fullmatch("".join(each)))]
    folders = (*model.include_dirs, *searched)
    forced = _forced(filter(None, map(flags.forced_header, options)), (root, *folders))
    return (model.path, *model.sources, *others, *forced), folders


def _forced(headers: Iterator[str], folders: Sequence[Path]) -> Iterator[Path]:
    for header in headers:
        places = [folder / header for folder in folders]
        yield next(filter(Path.is_file, places), places[0])


def _macros(project: ProjectFile, sweep: Sweep, model: PlannedModel, code: ModelCode) -> list[str]:
    """The variables that are defines."""
    return [name for name in model.settings.sweep if _is_macro(project, sweep, model, code, name)]


def _is_macro(
    project: ProjectFile, sweep: Sweep, model: PlannedModel, code: ModelCode, name: str
) -> bool:
    settings, is_used = model.settings, name in sweep.used
    if name in settings.defines:
        if not (is_used and len({each.defines.get(name) for each in sweep.models}) > 1):
            _refuse_two_values(sweep, name)
        return False
    if place := code.fixed_definition(name):
        raise UsageError(
            f"{sweep.place}: {place} defines {name} itself, so the sweep would not change it.",
            f"Put that line between `#ifndef {name}` and `#endif`, or rename the variable.",
        )
    if (place := code.constant(name)) and not (code.is_tested(name) or _is_passed(sweep, name)):
        raise UsageError(
            f"{sweep.place}: {place} gives {name} a value itself, which the sweep cannot change.",
            f"Make it a macro between `#ifndef {name}` and `#endif`, or rename the variable.",
        )
    is_function = model.is_source and name == (settings.function or model.path.stem)
    place = model.shown_path if is_function else code.declaration(name)
    if place and not code.is_tested(name):
        if is_used:
            return False
        raise UsageError(
            f"{sweep.place}: {place} declares {name}, so it cannot be a define, and the model "
            "does not use it otherwise.",
            f'To pass it to the function, put "${{{name}}}" in the signature\'s `arguments`.',
        )
    if code.mentions(name) or re.search(rf"\b{name}\b", f"{settings.defines} {settings.flags}"):
        return True
    if is_used:
        # One like `size` would meet the names in the standard library, or in generated code.
        return name.isupper() and (_has_code(model) or not _is_all_known(project, model))
    if _is_all_known(project, model) and (code.is_whole or not _has_code(model)):
        raise UsageError(
            f"{sweep.place}: nothing uses {name}, so every value would test the same thing.",
            f'Check its spelling against the code, or use it as "${{{name}}}". If a header that '
            f'is not the project\'s reads it, add `defines: {{{name}: "${{{name}}}"}}`.',
        )
    return True


def _is_passed(sweep: Sweep, name: str) -> bool:
    """Whether its value reaches the code in some other way than as a define of that name."""
    given: dict[str, set[str]] = {}
    for each in sweep.models:
        others = repr([value for key, value in each.sweep.items() if key != name])
        arguments = each.signature and each.signature.arguments
        passed = (arguments, each.function, each.ranges, each.defines, each.flags, each.inputs)
        given.setdefault(others, set()).add(repr(passed))
    return len({each.sweep[name] for each in sweep.models}) < 2 or any(
        len(each) > 1 for each in given.values()
    )


def _refuse_two_values(sweep: Sweep, name: str) -> None:
    if any(each.defines.get(name) != each.sweep[name] for each in sweep.models):
        raise UsageError(
            f"{sweep.place}: {name} is in both `sweep` and `defines`.", "Take it out of `defines`."
        )


def _has_code(model: PlannedModel) -> bool:
    return model.is_source or bool(model.sources) or model.path.suffix.lower() == ".cl"


def _is_all_known(project: ProjectFile, model: PlannedModel) -> bool:
    """Whether no runner of the project's may bring code that reads a define."""
    runners, suffix = project.catalog.runners, model.path.suffix.lower()
    named = [runners.canonical(each, model.place) for each in model.settings.runner]
    takers = named or [each for each in runners.names if suffix in runners[each].suffixes]
    return not any(map(runners.is_declared, takers))
