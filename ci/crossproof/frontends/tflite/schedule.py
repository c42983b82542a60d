"""Puts a model's operators in one list, with resource variables as plain variable tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crossproof.frontends.tflite.graph import Operator, Subgraph, Tensor, TfliteModel
from crossproof.frontends.tflite.lowering.operators import SHAPE_INPUTS
from crossproof.frontends.tflite.reader import corrupt


@dataclass(frozen=True)
class Schedule:
    setup: Sequence[Operator]
    """They run once, and give variables their first values."""
    main: Sequence[Operator]


def schedule(model: TfliteModel) -> Schedule:
    """Leaves out what no output and no variable depends on."""
    variables, main = _Variables(), model.subgraphs[0]
    setup: list[Operator] = []
    for operator in main.operators:
        if operator.name == "CALL_ONCE":
            index = operator.options.get("initSubgraphIndex", 0)
            if not 0 < index < len(model.subgraphs):
                raise corrupt(f"CALL_ONCE calls subgraph {index}")
            found = _needed(list(variables.resolved(model.subgraphs[index])), ())
            setup += (replace(each, number=operator.number) for each in found)
    return Schedule(setup, _needed(list(variables.resolved(main)), main.outputs))


def reads(operator: Operator) -> list[Tensor]:
    """The inputs whose elements it looks at."""
    shape_only = SHAPE_INPUTS.get(operator.name)
    return [each for index, each in enumerate(operator.inputs) if each and index != shape_only]


class _Variables:
    def __init__(self) -> None:
        self._by_name: dict[tuple[object, object], Tensor] = {}

    def resolved(self, subgraph: Subgraph) -> Iterator[Operator]:
        """READ_VARIABLE and ASSIGN_VARIABLE become copies from and to a tensor."""
        handles = {}
        for each in subgraph.operators:
            if each.name == "VAR_HANDLE" and len(each.outputs) == 1:
                name = (each.options.get("container") or b"", each.options.get("sharedName"))
                handles[each.outputs[0]] = name
            elif each.name in ("READ_VARIABLE", "ASSIGN_VARIABLE"):
                tensors = [*each.given, *each.outputs]
                if len(tensors) != 2 or tensors[0] not in handles:
                    raise corrupt(f"{each.name} (layer {each.number}) has no variable")
                handle, value = tensors
                fresh = replace(value, name="", data=None, is_variable=True)
                variable = self._by_name.setdefault(handles[handle], fresh)
                ends = (variable, value) if each.name == "READ_VARIABLE" else (value, variable)
                yield replace(each, inputs=ends[:1], outputs=ends[1:])
            elif each.name != "CALL_ONCE":
                yield each


def _needed(operators: Sequence[Operator], outputs: Sequence[Tensor]) -> list[Operator]:
    wanted, kept = set(outputs), []
    for each in reversed(operators):
        has_effects = any(t.is_variable for t in (*each.given, *each.outputs)) or not each.outputs
        if has_effects or wanted.intersection(each.outputs):
            kept.append(each)
            wanted.update(reads(each))
    return kept[::-1]
