"""Turns a model's entry that has a `sweep` into an entry for each combination of values."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.sweep_names import spelled
from crossproof.config.placeholders import PLACEHOLDER, Filler
from crossproof.config.project import Model
from crossproof.config.sweep_values import read_sweep
from crossproof.config.validation import validate
from crossproof.config.yaml_file import Items, Table

_Variables = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Sweep:
    models: tuple[Model, ...]
    """One for each combination, which is in its `sweep`. The last variable changes fastest."""
    used: frozenset[str]
    """The variables that the entry itself refers to."""
    path: str
    """With each variable's name in place of a value, to name the models by."""
    function: str | None
    place: str


def expand(entry: Any, index: int, place: str) -> Sweep | None:
    """`index` is the entry's position in `models`."""
    if not isinstance(entry, Table):
        return None
    if entry.get("sweep") is None:
        _refuse_leftovers(entry, place)
        return None
    variables = read_sweep(entry["sweep"], entry.places["sweep"])
    if "${" in str(entry.get("name")):
        raise UsageError(
            f"{entry.places['name']}: a `name` cannot have a placeholder.",
            "Give the sweep one name. Each model's values are added to it, as in fir@N=17.",
        )
    tensors, models, used = set(_tensor_names(entry)), [], set[str]()
    for combination in product(*variables.values()):
        values = dict(zip(variables, combination, strict=True))
        filler = Filler(values, tensors)
        filled = filler.filled(_narrowed(entry, variables, values), place)
        filled["sweep"] = values
        try:
            models.append(validate(Model, filled, place, within=("models", index)))
        except UsageError as error:
            raise UsageError(
                f"{error.problem}\nThat is for {spelled(values)}.", error.remedy
            ) from error
        used |= filler.used
    function = entry.get("function")
    return Sweep(
        models=tuple(models),
        used=frozenset(used),
        path=_with_names(entry["path"]),
        function=function and _with_names(function),
        place=entry.places["sweep"],
    )


def _with_names(written: str) -> str:
    return PLACEHOLDER.sub(lambda match: re.sub(r"\W", "", match[1]) if match[1] else "$", written)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _tensor_names(entry: Table) -> Iterator[str]:
    if isinstance(signature := entry.get("signature"), Table):
        for spec in (*_listed(signature.get("inputs")), *_listed(signature.get("outputs"))):
            if isinstance(spec, Table) and isinstance(name := spec.get("name"), str):
                yield name


def _without_sweep(table: Table) -> Table:
    copy = Table()
    copy.places, copy.blank = table.places, table.blank
    copy.update((key, value) for key, value in table.items() if key != "sweep")
    return copy


def _narrowed(entry: Table, variables: _Variables, values: Mapping[str, str]) -> Table:
    """With only the xfails that are for these values."""
    narrowed, xfails = _without_sweep(entry), _listed(entry.get("xfail"))
    if all(isinstance(each, Table) for each in xfails):
        narrowed["xfail"] = kept = Items()
        kept += (_without_sweep(each) for each in xfails if _covers(each, variables, values))
        kept.places = [next(iter(each.places.values()), entry.places["xfail"]) for each in kept]
    return narrowed


def _covers(xfail: Table, variables: _Variables, values: Mapping[str, str]) -> bool:
    if xfail.get("sweep") is None:
        return True
    place = xfail.places["sweep"]
    wanted = read_sweep(xfail["sweep"], place)
    for name, listed in wanted.items():
        if name not in variables:
            raise UsageError(
                f"{place}: an xfail names '{name}', which is no variable of the sweep.",
                choices_remedy(name, variables),
            )
        if absent := [each for each in listed if each not in variables[name]]:
            raise UsageError(
                f"{place}: an xfail is for {name} = {absent[0]}, which the sweep lacks.",
                "Take it out of the xfail, or add it to the sweep.",
            )
    return all(values[name] in listed for name, listed in wanted.items())


def _refuse_leftovers(entry: Table, place: str) -> None:
    """What only a sweep gives a meaning. An unknown key comes first, as it may be `sweep`."""
    if entry.keys() - Model.model_fields.keys():
        return
    for key in ("signature", "dims", "budget"):
        if found := re.search(r"\$\{[^}]*\}", str(entry.get(key))):
            raise UsageError(
                f"{entry.places.get(key, place)}: `{key}` has {found[0][:80]}, and the model has "
                "no `sweep`.",
                "Give the model one, like `sweep: {N: [1, 3, 16, 17]}`.",
            )
