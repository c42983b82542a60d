"""Tree ensembles as standard nodes: all go down a level at a time, and a leaf leads to itself."""

import numpy as np
from onnx import NodeProto, TensorProto

from crossproof.frontends.onnx.formulas import Formula, ints
from crossproof.frontends.onnx.graphs import attribute
from crossproof.tensors.spec import Array

_COMPARISONS = {
    "BRANCH_LEQ": "LessOrEqual",
    "BRANCH_LT": "Less",
    "BRANCH_GTE": "GreaterOrEqual",
    "BRANCH_GT": "Greater",
    "BRANCH_EQ": "Equal",
}


def regressor(f: Formula) -> None:
    f.finish(
        f.transformed(
            _scores(f, "target", f.integers("target_ids"), attribute(f.original, "n_targets"))
        )
    )


def is_beyond_the_generator(classifier: NodeProto) -> bool:
    return _has_one_score(classifier) or attribute(classifier, "post_transform") == b"SOFTMAX"


def classifier(f: Formula) -> None:
    if _has_one_score(f.original):
        _binary_classifier(f)
        return
    labels = f.integers("classlabels_int64s")
    scores = _scores(f, "class", f.integers("class_ids"), labels.size)
    f.finish(f("Gather", labels, f("ArgMax", scores, axis=1, keepdims=0)), f.transformed(scores))


def _has_one_score(node: NodeProto) -> bool:
    is_binary = len(attribute(node, "classlabels_int64s", ())) == 2
    return is_binary and len(set(attribute(node, "class_ids", ()))) == 1


def _binary_classifier(f: Formula) -> None:
    """As in ONNX Runtime, the score is a margin if any weight is negative, or else a share."""
    if f.floats("base_values").size > 1:
        raise f.refusal("one score with two base values")
    score = _scores(f, "class", 0 * f.integers("class_ids"), 1)
    is_probability = bool((f.floats("class_weights") >= 0).all())
    both = f("Mul", score, np.array([-1, 1], np.float32))
    both = f("Add", both, np.array([1, 0], np.float32)) if is_probability else f.transformed(both)
    is_second = f(
        "Greater", f("Reshape", score, ints(-1)), np.array(is_probability / 2, np.float32)
    )
    labels = f.integers("classlabels_int64s")
    f.finish(f("Gather", labels, f("Cast", is_second, to=TensorProto.INT64)), both)


def _scores(f: Formula, prefix: str, columns: Array, count: int) -> str:
    if (combining := f.word("aggregate_function", "SUM")) not in ("SUM", "AVERAGE"):
        raise f.refusal(f"aggregate_function {combining}")
    rows = {key: row for row, key in enumerate(_keys(f, "nodes"))}
    places = ints(*(rows[key] for key in _keys(f, prefix))) * count + columns
    weights = np.bincount(places, f.floats(f"{prefix}_weights"), len(rows) * count)
    trees = np.unique(f.integers("nodes_treeids")).size if combining == "AVERAGE" else 1
    leaves = f("Gather", (weights / trees).reshape(-1, count).astype(np.float32), _descend(f, rows))
    return f("Add", f("ReduceSum", leaves, ints(1), keepdims=0), f.floats("base_values", 0))


def _keys(f: Formula, prefix: str) -> list[tuple[int, int]]:
    return list(zip(f.integers(f"{prefix}_treeids"), f.integers(f"{prefix}_nodeids"), strict=True))


def _descend(f: Formula, rows: dict[tuple[int, int], int]) -> str:
    """For each row of the input and each tree, the leaf that it reaches."""
    modes = [each.decode(errors="replace") for each in attribute(f.original, "nodes_modes")]
    tests = set(modes) - {"LEAF"} or {"BRANCH_LEQ"}
    if len(tests) > 1 or not tests <= _COMPARISONS.keys():
        raise f.refusal(f"trees with {' and '.join(sorted(tests))}")
    trees, is_leaf = f.integers("nodes_treeids"), np.array(modes) == "LEAF"
    yes, no = (
        ints(*(i if is_leaf[i] else rows[trees[i], to] for i, to in enumerate(f.integers(name))))
        for name in ("nodes_truenodeids", "nodes_falsenodeids")
    )
    roots = np.setdiff1d(np.arange(len(rows)), [*yes[~is_leaf], *no[~is_leaf]])
    takes_nan = f.integers("nodes_missing_value_tracks_true").astype(bool)
    x, features = f.rows(), f.constant(f.integers("nodes_featureids") * ~is_leaf)
    limits, on_yes, on_no = map(f.constant, (f.floats("nodes_values"), yes, no))
    on_nan = f.constant(takes_nan) if takes_nan.any() else ""
    height = f("Slice", f("Shape", x), ints(0), ints(1))
    at = f("Expand", roots[None], f("Concat", height, ints(1), axis=0))
    for _ in range(_depth(roots, yes, no, is_leaf)):
        values = f("GatherElements", x, f("Gather", features, at), axis=1)
        holds = f(_COMPARISONS[min(tests)], values, f("Gather", limits, at))
        if on_nan:
            holds = f("Or", holds, f("And", f("IsNaN", values), f("Gather", on_nan, at)))
        at = f("Where", holds, f("Gather", on_yes, at), f("Gather", on_no, at))
    return at


def _depth(roots: Array, yes: Array, no: Array, is_leaf: Array) -> int:
    level = roots
    for depth in range(is_leaf.size):
        if not (level := level[~is_leaf[level]]).size:
            return depth
        level = np.union1d(yes[level], no[level])
    raise ValueError("a tree has a cycle")
