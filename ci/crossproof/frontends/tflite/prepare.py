"""The `prepare` command: describes a .tflite model, and turns it into C.

Its first argument is the schema's Python file.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from crossproof.formats.jobs import LayerReference, Prepared, PrepareJob
from crossproof.frontends.serve import serve
from crossproof.frontends.tflite.graph import Operator, Subgraph, Tensor
from crossproof.frontends.tflite.lowering.movement import reshape
from crossproof.frontends.tflite.memory import Memory, plan_memory
from crossproof.frontends.tflite.network import network_of, short_name
from crossproof.frontends.tflite.reader import read_model
from crossproof.frontends.tflite.replacements import replacements
from crossproof.frontends.tflite.schedule import schedule
from crossproof.frontends.tflite.schema import load_schema
from crossproof.frontends.tflite.signature import signature_of
from crossproof.frontends.tflite.source import model_source
from crossproof.frontends.tflite.steps import Step, steps_for
from crossproof.tensors.layers import NO_LAYER, ArenaPlan, ArenaTensor
from crossproof.tensors.state import StatePairs, state_pairs

SOURCE = "model.c"


def prepare(schema: Any, job: PrepareJob, folder: Path) -> Prepared:
    model = read_model(Path(job.path), schema)
    order = schedule(model)
    own = replacements(job.settings, {each.name for each in order.main})
    steps = steps_for(order, own)
    signature = signature_of(model)
    functions = {operator: each.function for operator, each in own.items()}
    network = network_of(model.subgraphs[0], order.main, functions)
    warnings = [each.call.warning for each in steps if each.call.warning]
    warnings += _state_warnings(model.subgraphs[0], state_pairs(job.settings.state, signature))
    graph, copies = _with_outputs_of_its_own(model.subgraphs[0])
    steps += copies
    memory = plan_memory(graph, steps)
    source, weights = model_source(graph, signature, steps, memory)
    (folder / SOURCE).write_text(source, encoding="ascii")
    symbols = {symbol: short_name(tensor) or symbol for symbol, tensor in weights.items()}
    return Prepared(
        signature=signature,
        sources=(SOURCE,),
        warnings=tuple(dict.fromkeys(warnings)),
        keeps_state=any(each.is_variable for step in steps for each in step.operator.given),
        network=network.model_copy(
            update={"arena": _arena_plan(memory, steps), "symbols": symbols}
        ),
        layer_reference=LayerReference(by="command", name="TFLite Micro"),
        traces_uncounted=True,
    )


def _state_warnings(graph: Subgraph, pairs: StatePairs) -> Iterator[str]:
    for fed, feeder in pairs:
        given, made = graph.inputs[fed], graph.outputs[feeder]
        if (given.scale, given.zero_point) != (made.scale, made.zero_point):
            yield (
                f"output {feeder} has scale {made.scale:g} and zero point {made.zero_point}, and "
                f"feeds input {fed}, which has {given.scale:g} and {given.zero_point}. `state` "
                "copies the integers as they are."
            )


def _with_outputs_of_its_own(graph: Subgraph) -> tuple[Subgraph, list[Step]]:
    """The harness fills outputs with wrong values, which a constant or a variable must not get."""
    fixed = (each for each in graph.outputs if each.data is not None or each.is_variable)
    copies = {each: replace(each, data=None, is_variable=False) for each in fixed if each.count}
    operators = [Operator(NO_LAYER, "", (old,), (new,)) for old, new in copies.items()]
    outputs = tuple(copies.get(each, each) for each in graph.outputs)
    return replace(graph, outputs=outputs), [Step(each, reshape(each)) for each in operators]


def _arena_plan(memory: Memory, steps: Sequence[Step]) -> ArenaPlan:
    names: dict[int, str] = {}
    for owner, block in memory.block_of.items():
        if isinstance(owner, Tensor):
            names.setdefault(block, short_name(owner) or f"tensor {owner.number}")
    tensors = (
        ArenaTensor(
            name=names.get(index, "scratch"), offset=memory.arena.offsets[index], **vars(block)
        )
        for index, block in enumerate(memory.blocks)
    )
    layers = tuple(each.operator.number for each in steps)
    return ArenaPlan(size=memory.arena.size, steps=layers, tensors=tuple(tensors))


if __name__ == "__main__":
    serve(PrepareJob, partial(prepare, load_schema(Path(sys.argv[1]))), skip=1)
