"""LSTM, GRU and RNN nodes with any mix of attributes, several to a model."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

STEPS, BATCH, WIDTH, HIDDEN = 4, 3, 2, 5
GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}
DIRECTIONS = ("forward", "reverse", "bidirectional")
OPTIONAL_INPUTS = ("bias", "lengths", "state", "cell", "peepholes")
# With whether each takes an alpha, and a beta.
ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"), (False, False)),
    **dict.fromkeys(("Elu", "LeakyRelu", "ThresholdedRelu"), (True, False)),
    **dict.fromkeys(("Affine", "HardSigmoid", "ScaledTanh"), (True, True)),
}


def random_form(operator, direction, rng):
    """Attributes, and under `inputs` and `outputs` which optional ones the node has."""

    def coin():
        return bool(rng.integers(2))

    form = {"direction": direction, "layout": int(coin())}
    optional = OPTIONAL_INPUTS if operator == "LSTM" else OPTIONAL_INPUTS[:3]
    form["inputs"] = [name for name in optional if coin()]
    form["outputs"] = [coin() or coin() for _ in range(2 + (operator == "LSTM"))]
    form["outputs"][0] |= not any(form["outputs"])
    if coin():
        form["clip"] = 0.4
    if operator != "RNN":
        form["input_forget" if operator == "LSTM" else "linear_before_reset"] = int(coin())
    if coin():
        count = max(GATES[operator] - 1, 1) * (1 + (direction == "bidirectional"))
        form["activations"] = names = [str(each) for each in rng.choice(list(ACTIVATIONS), count)]
        for position, key in enumerate(("activation_alpha", "activation_beta")):
            takers = sum(ACTIVATIONS[name][position] for name in names)
            if takers and (coin() or coin()):
                form[key] = rng.uniform(0.1, 0.7, takers).tolist()
    return form


def model_of(operator, forms, rng):
    """Every node reads `x`, or its transpose, and each result goes through one more node."""
    nodes = [helper.make_node("Transpose", ["x"], ["x_by_batch"], perm=[1, 0, 2])]
    weights, outputs = [], []
    for number, form in enumerate(forms):
        attributes = dict(form)
        given, wanted = attributes.pop("inputs", ()), attributes.pop("outputs", (True, True))
        ways, rows = 1 + (form.get("direction") == "bidirectional"), GATES[operator] * HIDDEN
        state = (BATCH, ways, HIDDEN) if form.get("layout") else (ways, BATCH, HIDDEN)
        shapes = {"w": (ways, rows, WIDTH), "r": (ways, rows, HIDDEN), "bias": (ways, 2 * rows)}
        shapes |= {"state": state, "cell": state, "peepholes": (ways, 3 * HIDDEN)}
        arrays = {key: rng.uniform(-0.6, 0.6, each).astype("f4") for key, each in shapes.items()}
        arrays["lengths"] = rng.permutation([STEPS, 2, rng.integers(2)]).astype(np.int32)
        names = {key: f"{key}{number}" for key in ("w", "r", *given)}
        weights += [numpy_helper.from_array(arrays[key], name) for key, name in names.items()]
        inputs = ["x_by_batch" if form.get("layout") else "x"]
        inputs += [names.get(key, "") for key in ("w", "r", *OPTIONAL_INPUTS)]
        results = [f"y{number}_{at}" if each else "" for at, each in enumerate(wanted)]
        inputs = inputs[: 8 if operator == "LSTM" else 6]
        attributes |= {"name": f"cell{number}", "hidden_size": HIDDEN}
        nodes.append(helper.make_node(operator, inputs, results, **attributes))
        for name in filter(None, results):
            nodes.append(helper.make_node("Transpose", [name], [f"{name}_out"]))
            outputs.append(helper.make_tensor_value_info(f"{name}_out", TensorProto.FLOAT, None))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, (STEPS, BATCH, WIDTH))
    graph = helper.make_graph(nodes, operator, [x], outputs, weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
