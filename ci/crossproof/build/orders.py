"""Works out the engine of each target and program, as the programs are prepared."""

from collections.abc import Iterable, Mapping, Sequence

from crossproof.build.images import Wanted
from crossproof.build.own import EquippedRunner, Order, RunnerKey
from crossproof.build.prepare import PreparedProgram
from crossproof.build.units import Built, engine_for
from crossproof.errors import UsageError
from crossproof.plan import PlannedTarget, Program
from crossproof.results import Failure

Pair = tuple[PlannedTarget, Program]


class Orders:
    def __init__(
        self, pairs: Sequence[Pair], runners: Mapping[RunnerKey, EquippedRunner | Failure]
    ) -> None:
        self._pairs = pairs
        self._runners = runners
        self._prepared: dict[Program, PreparedProgram | Failure] = {}
        self._placed: dict[Pair, Wanted | Failure | Order] = {}
        """An Order still waits for its runner's own build."""

    def place(self, prepared: Mapping[Program, PreparedProgram | Failure]) -> list[Wanted]:
        """Returns the engines that this makes known, and that can be compiled at once."""
        new = {
            (target, program): self._order(target, program, prepared[program])
            for target, program in self._pairs
            if program in prepared and (target, program) not in self._placed
        }
        self._prepared |= prepared
        self._placed |= new
        return [each for each in new.values() if isinstance(each, Wanted)]

    def hosted(self, failed: Iterable[Pair]) -> "Orders":
        """New orders for those that were built as on bare metal, and need not have been."""
        strict = {
            key: runner
            for key, runner in self._runners.items()
            if isinstance(runner, EquippedRunner) and runner.cxxflags
        }
        pairs = [(target, each) for target, each in failed if (target, each.runner_name) in strict]
        orders = Orders(pairs, {key: runner.hosted() for key, runner in strict.items()})
        orders.place(self._prepared)
        return orders

    @property
    def for_own_builds(self) -> list[Order]:
        return [order for pair in self._pairs if isinstance(order := self._placed[pair], Order)]

    def wanted(self, built: Mapping[Order, Built | Failure]) -> dict[Pair, Wanted | Failure]:
        wanted = {}
        for pair in self._pairs:
            placed = self._placed[pair]
            wanted[pair] = _wanted(placed, built[placed]) if isinstance(placed, Order) else placed
        return wanted

    def _order(
        self, target: PlannedTarget, program: Program, prepared: PreparedProgram | Failure
    ) -> Wanted | Failure | Order:
        if isinstance(prepared, Failure):
            return prepared
        if isinstance(runner := self._runners[target, program.runner_name], Failure):
            return runner
        order = Order(runner, program, prepared)
        return order if runner.definition.own_build else _wanted(order, Built())


def _wanted(order: Order, built: Built | Failure) -> Wanted | Failure:
    if isinstance(built, Failure):
        return built
    runner = order.runner
    try:
        engine = engine_for(runner.tools, order.program, order.prepared, built, runner.cxxflags)
    except UsageError as error:
        return Failure.from_error(error)
    return Wanted(runner.base, engine)
