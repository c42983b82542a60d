"""Puts the integer operators into the reference's graph, and holds each to its original."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import onnx

from crossproof.frontends.onnx.graphs import Index, describe_node, names_read, replace
from crossproof.frontends.onnx.qdq.builder import NodeWriter
from crossproof.frontends.onnx.qdq.groups import Group
from crossproof.frontends.onnx.session import Session
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.spec import Array


@dataclass(frozen=True)
class LoweringCheck:
    """A model that computes each group both ways, from the same integers."""

    model: onnx.ModelProto
    titles: Sequence[str]
    """Of the groups. Its outputs are their results: in integers, then in float."""

    def verify(self, session: Session, inputs: Mapping[str, Array]) -> None:
        """A tie may take a step. More fails the whole model, since `edges` drops a failed run."""
        results = session.run(inputs, [value.name for value in self.model.graph.output])
        for title, ours, original in zip(self.titles, results[::2], results[1::2], strict=True):
            assert ours is not None and original is not None
            if (steps := np.abs(ours.astype(int) - original).max()) > 1:
                raise Unsupported(
                    f"crossproof's integer operator for {title} is {steps} steps from what "
                    "ONNX Runtime makes of the original, so it would not be a fair test.",
                    "Quantise the model in the QOperator format, or leave that node in float.",
                )


def lower_and_check(
    model: onnx.ModelProto, groups: Sequence[Group], nodes: Sequence[onnx.NodeProto]
) -> LoweringCheck:
    """Changes `model`. `nodes` are those of the file."""
    write, outputs = NodeWriter(model.graph, for_target=False), []
    for group in groups:
        group.operator(write)
    for group in groups:
        outputs += [group.result, write.fresh(f"{group.result} in float")]
        write.index.producers[group.result].output[0] = outputs[-1]
    model.graph.node.extend(write.nodes)
    model.ir_version = max(model.ir_version, 4)  # Before that, each weight is an input too.
    both = deepcopy(model)
    replace(both.graph.output, (onnx.ValueInfoProto(name=name) for name in outputs))
    _drop_unread(model.graph)
    mains = ((nodes[each.layer], each.layer) for each in groups)
    return LoweringCheck(
        both, [f"{node.op_type} at {describe_node(node, at)}" for node, at in mains]
    )


def _drop_unread(graph: onnx.GraphProto) -> None:
    """Its nodes may be in any order."""
    producers, needed = Index.of(graph).producers, set[str]()
    pending = [value.name for value in graph.output]
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += names_read(producers[name]) if name in producers else ()
    replace(graph.node, (node for node in graph.node if needed.intersection(node.output)))
