"""Restates the operators that scikit-learn's exporter writes, and that the generator lacks."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, version_converter

from crossproof.base.errors import UsageError
from crossproof.frontends.onnx import trees
from crossproof.frontends.onnx.formulas import OPSET, Formula, ints
from crossproof.frontends.onnx.graphs import all_names, attribute, replace
from crossproof.frontends.onnx.loading import EXPORT_AGAIN
from crossproof.frontends.serve import Unsupported

_ZERO, _ONE = np.zeros(1, np.float32), np.ones(1, np.float32)


def is_restated(node: NodeProto) -> bool:
    if node.op_type == "TreeEnsembleClassifier" and not trees.is_beyond_the_generator(node):
        return False
    return node.domain == "ai.onnx.ml" and node.op_type in _RESTATED


def restate_classical(model: onnx.ModelProto) -> onnx.ModelProto:
    if not any(is_restated(node) for node in model.graph.node):
        return model
    model = _with_recent_opset(model)
    taken, nodes = all_names(model.graph), []
    for node in model.graph.node:
        if not is_restated(node):
            nodes.append(node)
            continue
        try:
            _RESTATED[node.op_type](formula := Formula(node, taken))
        except (ValueError, IndexError, KeyError, TypeError) as error:
            problem = f"the attributes of its {node.op_type} do not fit together."
            raise UsageError(problem, EXPORT_AGAIN) from error
        nodes += formula.nodes
        model.graph.initializer.extend(formula.constants)
    replace(model.graph.node, nodes)
    return model


def _with_recent_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    version = max((each.version for each in model.opset_import if not each.domain), default=0)
    if 0 < version < OPSET and any(not node.domain for node in model.graph.node):
        try:
            return version_converter.convert_version(model, OPSET)
        except RuntimeError as error:
            remedy = f"Export it with `target_opset={OPSET}` or later."
            raise Unsupported(
                f"its opset {version} is too old for the generator.", remedy
            ) from error
    others = (each for each in model.opset_import if each.domain)
    replace(model.opset_import, [*others, helper.make_opsetid("", max(version, OPSET))])
    return model


def _label(f: Formula, scores: str) -> str:
    return f("Gather", f.integers("classlabels_ints"), f("ArgMax", scores, axis=1, keepdims=0))


def _feature_extractor(f: Formula) -> None:
    """The generator's does not compile for a vector, whose result is a row."""
    data, indices = f.original.input
    f.finish(f("Expand", f("Gather", data, f("Reshape", indices, ints(-1)), axis=-1), ints(1, 1)))


def _scaler(f: Formula) -> None:
    f.finish(f("Mul", f("Sub", f.given(), f.floats("offset", 0)), f.floats("scale", 1)))


def _imputer(f: Formula) -> None:
    if not f.floats("imputed_value_floats").size:
        raise f.refusal("on integers")
    x, missing = f.given(), np.array(attribute(f.original, "replaced_value_float", 0), np.float32)
    is_missing = f("IsNaN", x) if np.isnan(missing) else f("Equal", x, missing)
    f.finish(f("Where", is_missing, f.floats("imputed_value_floats"), x))


def _normalizer(f: Formula) -> None:
    x, norm = f.given(), f.word("norm", "MAX")
    if norm == "MAX":
        size = f("GatherElements", x, f("ArgMax", x, axis=-1), axis=-1)
    elif norm == "L1":
        size = f("ReduceSum", f("Abs", x), ints(-1))
    else:
        size = f("Sqrt", f("ReduceSum", f("Mul", x, x), ints(-1)))
    f.finish(f("Div", x, f("Where", f("Equal", size, _ZERO), _ONE, size)))


def _linear(f: Formula, count: int) -> str:
    weights = f.floats("coefficients").reshape(count, -1).T
    return f("Add", f("MatMul", f.rows(), weights), f.floats("intercepts", 0))


def _linear_regressor(f: Formula) -> None:
    f.finish(f.transformed(_linear(f, attribute(f.original, "targets", 1))))


def _linear_classifier(f: Formula) -> None:
    if (count := f.floats("intercepts").size) != f.integers("classlabels_ints").size:
        raise f.refusal("other than one score for each class")
    scores = _linear(f, count)
    f.finish(_label(f, scores), f.transformed(scores))


def _kernel(f: Formula, count: int) -> str:
    """Between each row and each support vector."""
    vectors, kind = f.floats("support_vectors").reshape(count, -1), f.word("kernel_type", "LINEAR")
    gamma, offset, degree = f.floats("kernel_params", 0, 0, 0)[:, None]
    if kind == "RBF":
        apart = f("Sub", f("Unsqueeze", f.rows(), ints(1)), vectors)
        return f(
            "Exp", f("Mul", f("ReduceSum", f("Mul", apart, apart), ints(2), keepdims=0), -gamma)
        )
    products = f("MatMul", f.rows(), vectors.T)
    if kind == "LINEAR":
        return products
    affine = f("Add", f("Mul", products, gamma), offset)
    return f("Pow", affine, degree) if kind == "POLY" else f("Tanh", affine)


def _svm_regressor(f: Formula) -> None:
    count, weights = attribute(f.original, "n_supports", 0), f.floats("coefficients")[:, None]
    scores = f(
        "Add", f("MatMul", _kernel(f, count) if count else f.rows(), weights), f.floats("rho")
    )
    if attribute(f.original, "one_class"):
        scores = f("Where", f("Greater", scores, _ZERO), _ONE, -_ONE)
    f.finish(scores)


def _svm_classifier(f: Formula) -> None:
    """Each pair of classes has a score, and gives one of the two a vote."""
    sizes = f.integers("vectors_per_class")
    if f.floats("prob_a").size or not sizes.size:
        raise f.refusal("with probabilities, or no support vectors. Fit it without `probability`")
    owners = np.repeat(np.arange(sizes.size), sizes)
    duals = f.floats("coefficients").reshape(sizes.size - 1, owners.size)
    first, second = np.triu_indices(sizes.size, 1)
    weights = duals[second - 1] * (owners == first[:, None]) + duals[first] * (
        owners == second[:, None]
    )
    scores = f("Add", f("MatMul", _kernel(f, owners.size), weights.T), f.floats("rho"))
    wins = f("Cast", f("Greater", scores, _ZERO), to=TensorProto.FLOAT)
    ballots = np.eye(sizes.size, dtype=np.float32)
    votes = f("Add", f("MatMul", wins, ballots[first] - ballots[second]), ballots[second].sum(0))
    if sizes.size == 2:
        scores = f("Mul", scores, np.array([-1, 1], np.float32))
    f.finish(_label(f, votes), f.transformed(scores))


_RESTATED: dict[str, Callable[[Formula], None]] = {
    "Scaler": _scaler,
    "Imputer": _imputer,
    "Normalizer": _normalizer,
    "LinearRegressor": _linear_regressor,
    "LinearClassifier": _linear_classifier,
    "SVMRegressor": _svm_regressor,
    "SVMClassifier": _svm_classifier,
    "TreeEnsembleRegressor": trees.regressor,
    "TreeEnsembleClassifier": trees.classifier,
    "ArrayFeatureExtractor": _feature_extractor,
}
