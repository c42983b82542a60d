"""What exporters write in public models: scikit-learn's operators, and graphs that steer."""

import onnx
import pytest

from tests.frontends.onnx.making import parse
from tests.support import crossproof, write_project

pytestmark = pytest.mark.slow
TREES = """
    nodes_treeids=[0,0,0,0,0,1,1,1], nodes_nodeids=[0,1,2,3,4,0,1,2],
    nodes_featureids=[0,0,2,0,0,1,0,0], nodes_values=[0.1,0.0,-0.2,0.0,0.0,0.3,0.0,0.0],
    nodes_modes=["BRANCH_LEQ","LEAF","BRANCH_LEQ","LEAF","LEAF","BRANCH_LEQ","LEAF","LEAF"],
    nodes_truenodeids=[1,0,3,0,0,1,0,0], nodes_falsenodeids=[2,0,4,0,0,2,0,0],
    X_treeids=[0,0,0,1,1], X_nodeids=[1,3,4,1,2]"""
FOREST, BOOSTED = TREES.replace("X_", "class_"), TREES.replace("X_", "target_")
VECTORS = """kernel_params=[0.5,0.2,3.0],
    support_vectors=[0.1,0.9,-0.4, -0.8,0.2,0.5, 0.6,-0.7,0.3, 0.2,0.1,-0.9]"""
WEIGHTS = "coefficients=[1.0,-2.0,0.5, 0.3,0.9,-1.0, -1.0,0.2,0.7], intercepts=[0.1,0.0,-0.2]"
CLASSIFIER = "(float[20,3] x) => (int64[?] label, float[?,?] y)"
REGRESSOR = "(float[20,3] x) => (float[?,?] y)"

CLASSICAL = {
    "pipeline": f"""{REGRESSOR} {{
        a = ai.onnx.ml.Imputer<imputed_value_floats=[0.5], replaced_value_float=0.0>(x)
        b = ai.onnx.ml.Scaler<offset=[0.1,0.2,0.3], scale=[2.0,3.0,-1.0]>(a)
        c = ai.onnx.ml.Normalizer<norm="L2">(b)
        d = ai.onnx.ml.LinearRegressor<{WEIGHTS}, targets=3>(c)
        y = ai.onnx.ml.Normalizer<norm="L1">(d) }}""",
    "named_classes": f"""(float[20,3] x) => (string[?] label, seq(map(string, float)) y) {{
        label, p = ai.onnx.ml.LinearClassifier<{WEIGHTS}, post_transform="SOFTMAX",
            classlabels_strings=["run","sit","walk"]>(x)
        y = ai.onnx.ml.ZipMap<classlabels_strings=["run","sit","walk"]>(p) }}""",
    "class_lookup": """(float[20,3] x) => (int64[?,?] y) <int64[3] classes = {7, 3, 5}> {
        best = ArgMax<axis=1>(x)
        y = ai.onnx.ml.ArrayFeatureExtractor(classes, best) }""",
    "svr": f"""{REGRESSOR} {{ y = ai.onnx.ml.SVMRegressor<{VECTORS}, kernel_type="POLY",
        coefficients=[1.0,-0.5,0.7,-1.0], n_supports=4, rho=[0.3]>(x) }}""",
    "svc": f"""{CLASSIFIER} {{ label, y = ai.onnx.ml.SVMClassifier<{VECTORS}, kernel_type="RBF",
        coefficients=[1.0,-0.5,-0.7,-1.0, 0.8,0.4,0.9,-1.1], vectors_per_class=[1,2,1],
        rho=[0.1,-0.1,0.05], classlabels_ints=[4,5,6]>(x) }}""",
    "boosted": f"""{REGRESSOR} {{ y = ai.onnx.ml.TreeEnsembleRegressor<{BOOSTED},
        target_ids=[0,0,0,1,1], target_weights=[1.0,2.0,-3.0,0.5,0.25], n_targets=2,
        aggregate_function="AVERAGE", base_values=[0.5,-0.5]>(x) }}""",
    **{
        name: f"""{CLASSIFIER} {{
            label, y = ai.onnx.ml.TreeEnsembleClassifier<{FOREST}, {rest}>(x) }}"""
        for name, rest in {
            "binary_forest": "class_ids=[0,0,0,0,0], class_weights=[0.1,0.45,0.3,0.05,0.5],"
            "classlabels_int64s=[0,1]",
            "binary_boosted": "class_ids=[0,0,0,0,0], class_weights=[1.0,-2.0,0.3,-0.5,0.8],"
            'classlabels_int64s=[0,1], base_values=[0.1], post_transform="LOGISTIC"',
            "softmax_boosted": "class_ids=[0,1,2,1,0], class_weights=[1.0,2.0,0.7,-0.5,0.8],"
            'classlabels_int64s=[3,4,5], base_values=[0.1,0.2,0.3], post_transform="SOFTMAX"',
        }.items()
    },
}
OTHERS = {
    "steered": """(float[8] x, int64 rate) => (float[?] y) <int64 fast = {16000},
            int64[1] zero = {0}, int64[1] four = {4}> {
        is_fast = Equal(rate, fast)
        y = If(is_fast) <then_branch = t () => (float[?] a) { a = Sigmoid(x) },
            else_branch = e () => (float[?] b) { b = Slice(x, zero, four) }> }""",
    "small_sigmoid_in_a_branch": """(float[1] x) => (float[1] y)
            <bool yes = {1}, float far = {-9.0}> {
        y = If(yes) <then_branch = t () => (float[1] a) { low = Add(x, far) a = Sigmoid(low) },
            else_branch = e () => (float[1] b) { b = Neg(x) }> }""",
    "float64_from_float32": """(float[64] x) => (double[64] y) <float third = {0.3}> {
        moved = Add(x, third) narrow = Tanh(moved)
        wide = Cast<to=11>(narrow) y = Mul(wide, wide) }""",
}


@pytest.fixture(scope="module")
def run(built_once):
    def make(folder):
        for name, text in (CLASSICAL | OTHERS).items():
            model = parse(text)
            model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 3))
            onnx.save(model, folder / f"{name}.onnx")
        models = [f"{name}.onnx" for name in CLASSICAL | OTHERS if name != "steered"]
        models += [
            {
                "path": "steered.onnx",
                "name": "unpinned",
                "inputs": "ones",
                "ranges": {"rate": [0, 9]},
            },
            {"path": "steered.onnx", "ranges": {"rate": 16000}},
        ]
        return crossproof(
            write_project(folder, {"targets": ["thumbv6m"], "models": models}), "test"
        )

    return built_once("exported-forms", make)


@pytest.mark.parametrize("name", [*CLASSICAL, *OTHERS])
def test_it_agrees_with_onnx_runtime(run, name):
    assert run.statuses(name=name) == {"pass"}, [each["message"] for each in run.select(name=name)]


def test_an_input_that_steers_a_shape_has_to_be_pinned(run):
    result = run.one(name="unpinned")
    assert result["status"] == "build-error"
    assert "ranges: {NAME: VALUE}" in result["message"]
