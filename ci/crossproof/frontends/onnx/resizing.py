"""Restates the Resize nodes of older opsets as opset 13 has them, which the generator assumes."""

from onnx import GraphProto, NodeProto, helper

from crossproof.frontends.onnx.graphs import Index, all_graphs, attribute


def restate_resizes(graph: GraphProto) -> None:
    """No two of its subgraphs may share a value's name."""
    nodes = [node for each in all_graphs(graph) for node in each.node if node.op_type == "Resize"]
    indexes = [Index.of(each) for each in all_graphs(graph)] if nodes else []
    for node in nodes:
        if len(node.input) == 2:
            _from_opset_10(node, indexes)
        elif attribute(node, "coordinate_transformation_mode") != b"tf_crop_and_resize":
            node.input[1] = ""  # The region is for that mode alone.
        for position, name in enumerate(node.input):
            # Opset 11 needs an empty tensor for what is left out.
            if position and any(index.shapes.get(name) == (0,) for index in indexes):
                node.input[position] = ""


def _from_opset_10(node: NodeProto, indexes: list[Index]) -> None:
    """There, `nearest` rounds down along an axis that grows, and up along one that shrinks."""
    if attribute(node, "mode", b"nearest") == b"nearest":
        stored = (index.constant(node.input[1]) for index in indexes)
        scales = next((each for each in stored if each is not None), None)
        if scales is None or scales.min() < 1 < scales.max():
            return
        rounding = "ceil" if scales.min() < 1 else "floor"
        node.attribute.append(helper.make_attribute("nearest_mode", rounding))
    node.attribute.append(helper.make_attribute("coordinate_transformation_mode", "asymmetric"))
    node.input.insert(1, "")
