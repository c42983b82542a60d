"""Works out a case's metrics and its profile, from its image and from what its run reported."""

from collections.abc import Mapping
from dataclasses import dataclass

from crossproof.formats.elf import MAX_SYMBOLS, Footprint
from crossproof.formats.profile import ArenaMap, LayerCost, LiveTensor, Profile, RamParts
from crossproof.formats.results import Metrics
from crossproof.judge.costs.symbol_names import by_readable_name
from crossproof.records import Stream
from crossproof.tensors.layers import NO_LAYER, Network

OUTSIDE_LAYERS = "outside any layer"
MODEL_FILE = "the model's file"
_NOT_SIZED = (
    "its own code could not be told from the rest of the image. That needs a link by crossproof, "
    "with no shared library"
)
_NO_CYCLES = "only a licensed toolchain counts them, and only with `cycle_accurate: true`"
# Up to this share of a call, the engine's own entry and exit get no row among the layers.
_NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Measured:
    """A case's metrics, and the reasons for those that are null."""

    metrics: Metrics
    why_null: Mapping[str, str]
    """Where there is more to say than that the target cannot measure it."""
    profile: Profile | None = None
    notes: tuple[str, ...] = ()


def measure(
    footprint: Footprint | None,
    stream: Stream,
    model: int,
    tensors: int,
    network: Network = Network(),  # noqa: B008 - immutable
) -> Measured:
    """`model` and `tensors` are the bytes of those that are not in the image."""
    given, why_null = dict(stream.metrics), {"cycles": _NO_CYCLES, **stream.unmeasured}
    notes = [f"Its layers have no figures: {why_null['layers']}."] if "layers" in why_null else []
    parts = None
    if footprint is None:
        why_null |= {"flash": _NOT_SIZED, "ram": _NOT_SIZED}
    else:
        notes += _allow_for_an_unwritten_frame(given, footprint)
        parts = _ram_parts(given, footprint, tensors)
        if reason := why_null.get("stack") or why_null.get("heap"):
            why_null["ram"] = reason
    derived = {
        "flash": footprint.flash + model if footprint else None,
        "ram": sum(vars(parts).values()) if parts else None,
    }
    metrics = Metrics.model_validate(given | derived)
    layers = () if "layers" in why_null else _layers(stream.layer_costs, metrics, network)
    profile = Profile(ram=parts, layers=layers, arena=_arena(network) if parts else None)
    if footprint:
        profile = _with_symbols(profile, footprint, model, network.symbols)
    return Measured(metrics, why_null, profile if metrics.measured else None, tuple(notes))


def _allow_for_an_unwritten_frame(given: dict[str, int], footprint: Footprint) -> list[str]:
    """Paint misses a frame that is written only at its top."""
    name, size = footprint.largest_frame or ("", 0)
    if size <= given.get("stack", size):
        return []
    for each in {"stack", "stack_and_heap"} & given.keys():
        given[each] += size
    return [f"Its stack includes the {size:,} bytes of {name}'s frame, which the run did not fill."]


def _ram_parts(given: Mapping[str, int], footprint: Footprint, tensors: int) -> RamParts | None:
    """A stack or a pool of the program's own is in another part, and leaves this one small."""
    stack, heap = given.get("stack"), given.get("heap")
    if stack is None or heap is None:
        if "stack_and_heap" not in given:
            return None
        heap = heap or 0
        stack = given["stack_and_heap"] - heap
    return RamParts(
        static=max(footprint.static_ram - given.get("static_arena", 0), 0),
        arena=given.get("arena", 0) + given.get("static_arena_used", 0),
        tensors=given.get("tensors", tensors),
        heap=heap,
        stack=stack,
    )


def _layers(costs: Mapping[int, int], metrics: Metrics, network: Network) -> tuple[LayerCost, ...]:
    unit = "cycles" if "cycles" in metrics.measured else "instructions"
    total, known = metrics.measured.get(unit), {each.number: each for each in network.layers}
    if total != sum(costs.values()) or costs.keys() <= {NO_LAYER}:
        return ()
    rows = [
        (known[n].name or f"layer {n}", known[n].operator, cost)
        if n in known
        else (f"layer {n}", "", cost)
        for n, cost in costs.items()
        if n != NO_LAYER
    ]
    if costs.get(NO_LAYER, 0) > _NEGLIGIBLE * total:
        rows.append((OUTSIDE_LAYERS, "", costs[NO_LAYER]))
    return tuple(LayerCost(name=name, operator=kind, **{unit: cost}) for name, kind, cost in rows)


def _arena(network: Network) -> ArenaMap | None:
    if (plan := network.arena) is None:
        return None
    titles = {each.number: str(each) for each in network.layers}
    return ArenaMap(
        size=plan.size,
        steps=tuple(titles.get(each, OUTSIDE_LAYERS) for each in plan.steps),
        tensors=tuple(LiveTensor(**vars(each)) for each in plan.tensors),
    )


def _with_symbols(
    profile: Profile, footprint: Footprint, model: int, names: Mapping[str, str]
) -> Profile:
    flash = footprint.flash_symbols | ({MODEL_FILE: model} if model else {})
    # An array that is larger than all of the static part is an arena.
    most = profile.ram.static if profile.ram else footprint.static_ram
    static = {name: size for name, size in footprint.static_symbols.items() if size <= most}
    lists = (footprint.flash_symbols, footprint.static_symbols)
    update = {
        "flash_symbols": by_readable_name(flash, names),
        "static_symbols": by_readable_name(static, names),
        "unlisted": max(min(each.values()) if len(each) >= MAX_SYMBOLS else 0 for each in lists),
    }
    return profile.model_copy(update=update)
