"""A model's layers, by the numbers that its engine uses in `crossproof_layer` and in a trace."""

from pydantic import NonNegativeInt

from crossproof.base.schema import Schema

NO_LAYER = 0xFFFFFFFF


class Layer(Schema):
    number: NonNegativeInt
    operator: str
    name: str = ""
    reads: tuple[NonNegativeInt, ...] = ()
    """The traced tensors among its inputs."""
    writes: tuple[NonNegativeInt, ...] = ()
    note: str = ""
    """Whatever else a reader should know of it, such as whose kernel it runs."""

    is_exact: bool = False
    """Whether its rounding is specified, so that equal inputs must give equal integers."""

    def __str__(self) -> str:
        name = f" '{self.name}'" if self.name else ""
        return f"layer {self.number}{name} ({', '.join(filter(None, (self.operator, self.note)))})"


class ArenaTensor(Schema):
    """A tensor's place in an arena. Those that share it in turn, as a reshape does, are one."""

    name: str
    offset: NonNegativeInt
    size: NonNegativeInt
    first: NonNegativeInt
    last: NonNegativeInt
    """It is live in both of these steps, and in those between."""


class ArenaPlan(Schema):
    size: NonNegativeInt
    steps: tuple[NonNegativeInt, ...]
    """The layer that runs in each step."""
    tensors: tuple[ArenaTensor, ...]


class Network(Schema):
    layers: tuple[Layer, ...] = ()
    outputs: tuple[NonNegativeInt | None, ...] = ()
    """The traced tensor that each of the model's outputs is."""
    fixed: tuple[NonNegativeInt, ...] = ()
    """The outputs that the graph makes the same for every input, by their positions."""
    inner_operators: tuple[str, ...] = ()
    """Those inside its layers, as in the branches of an `If`."""
    rounds_to_float32: bool = False
    """Whether it computes in float32, which its float64 tensors can then be no better than."""
    arena: ArenaPlan | None = None
    symbols: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """The model's own names for generated symbols, such as its weights."""

    def describe(self, number: int) -> str:
        return next((str(each) for each in self.layers if each.number == number), f"layer {number}")
