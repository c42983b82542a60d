"""Works out a case's metrics, and holds them to its budget."""

from collections.abc import Mapping
from dataclasses import dataclass

from crossproof.base.wording import amount
from crossproof.config.metrics import METRICS
from crossproof.config.project import Budget
from crossproof.formats.elf import Footprint
from crossproof.formats.results import Metrics
from crossproof.records import Stream

_NOT_SIZED = (
    "its own code could not be told from the rest of the image. That needs a link by crossproof, "
    "with no shared library"
)


@dataclass(frozen=True)
class Measured:
    """A case's metrics, and the reasons for those that are null."""

    metrics: Metrics
    why_null: Mapping[str, str]
    """Where there is more to say than that the target cannot measure it."""


def measure(footprint: Footprint | None, stream: Stream, model: int, tensors: int) -> Measured:
    """`model` and `tensors` are the bytes of those that are not in the image."""
    given, why_null = stream.metrics, dict(stream.unmeasured)
    stack, heap = given.get("stack"), given.get("heap")
    both = given.get("stack_and_heap") if stack is None or heap is None else stack + heap
    ram = None
    if footprint is None:
        why_null |= {"flash": _NOT_SIZED, "ram": _NOT_SIZED}
    elif both is not None:
        ram = footprint.static_ram + given.get("arena", 0) + given.get("tensors", tensors) + both
    elif "stack" in why_null:
        why_null["ram"] = why_null["stack"]
    derived = {"flash": footprint.flash + model if footprint else None, "ram": ram}
    return Measured(Metrics.model_validate(given | derived), why_null)


def check_budget(budget: Budget, measured: Measured) -> tuple[str, str]:
    """A status and its message."""
    unknown, excesses = [], []
    for name, allowed in budget.model_dump(exclude_none=True).items():
        used = getattr(measured.metrics, name)
        if used is None:
            why = measured.why_null.get(name)
            which = f"was not measured: {why}" if why else "this target cannot measure"
            unknown.append(f"There is a budget on {name}, which {which}.")
        elif used > allowed:
            title = METRICS[name].title
            excesses.append(
                f"{title}: {_amount(name, used)} used, {_amount(name, allowed)} allowed."
            )
    status = "error" if unknown else "over-budget" if excesses else "pass"
    return status, "\n".join([*unknown, *excesses])


def _amount(metric: str, value: int) -> str:
    return amount(value) if METRICS[metric].in_bytes else f"{value:,}"
