"""Where a case's memory and time go: the `profile` of a result."""

from collections.abc import Iterable

from pydantic import NonNegativeInt

from crossproof.base.schema import Extensible


class RamParts(Extensible):
    """In bytes. They add up to the metric `ram`."""

    static: int
    arena: int
    tensors: int
    heap: int
    stack: int


class LayerCost(Extensible):
    name: str
    operator: str
    instructions: int | None = None
    cycles: int | None = None

    @property
    def cost(self) -> int:
        return self.instructions or self.cycles or 0

    @property
    def title(self) -> str:
        return f"{self.name} ({self.operator})" if self.operator else self.name


class FunctionCost(Extensible):
    name: str
    instructions: int | None
    """Its own, without those of what it calls."""
    flash: int


class LiveTensor(Extensible):
    name: str
    offset: NonNegativeInt
    size: NonNegativeInt
    first: NonNegativeInt
    last: NonNegativeInt
    """It is live in both of these steps, and in those between."""


class ArenaMap(Extensible):
    """An arena over time."""

    size: NonNegativeInt
    steps: tuple[str, ...]
    """The layer that runs in each."""
    tensors: tuple[LiveTensor, ...]


class Profile(Extensible):
    ram: RamParts | None = None
    layers: tuple[LayerCost, ...] = ()
    """In the order that they ran."""
    arena: ArenaMap | None = None
    flash_symbols: dict[str, int] = {}  # noqa: RUF012 - pydantic copies defaults
    static_symbols: dict[str, int] = {}  # noqa: RUF012
    """The largest first."""
    unlisted: int = 0
    """The most bytes that a symbol which is not listed may have."""
    functions: tuple[FunctionCost, ...] = ()
    lines: dict[str, dict[int, int]] = {}  # noqa: RUF012
    """How often each line of the project's files ran."""


class Growth(Extensible):
    """One part of a metric that is larger than in the baseline."""

    metric: str
    name: str
    before: int
    after: int


class Branch(Extensible):
    """Lines of a project's file that an `#if` decides on."""

    file: str
    first: int
    last: int
    condition: str
    is_compiled: bool


def joined_branches(branches: Iterable[Branch]) -> tuple[Branch, ...]:
    """Each once, in order. It is compiled if it was anywhere."""
    ordered = sorted(branches, key=lambda each: (each.file, each.first, each.is_compiled))
    return tuple({(each.file, each.first): each for each in ordered}.values())
