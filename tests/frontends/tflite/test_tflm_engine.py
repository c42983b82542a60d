"""`engine: tflm`, linked with a miniature that has TFLite Micro's names. The reference is real."""

import re
import shutil
from pathlib import Path

import pytest

from crossproof.base.errors import UsageError
from crossproof.config.project import Model
from crossproof.formats.jobs import PrepareJob
from crossproof.frontends.tflite import for_tflm
from crossproof.plan.planner import Request, make_plan
from tests.frontends.tflite.making import SCHEMA, Builder, one_layer
from tests.support import UNCHECKED, crossproof, write_project

MINIATURE = Path(__file__).with_name("miniature")
COMPILE = ["${cxx}", "${cxxflags}", "-c", "tensorflow/lite/micro/interpreter.cc"]
RUNNERS = {
    "sources": {
        "sources": ["tensorflow/**/*.cc"],
        "without": "lite/**/*_{test,bench}.cc",
        "include_dirs": ".",
    },
    "cmake": {"cmake": {"folder": ".", "target": "micro"}},
    "command": {
        "command": {"folder": ".", "run": [*COMPILE, "-o", "${build}/m.o"], "makes": "m.o"},
        "include_dirs": ".",
    },
}
KERNELS = """
    #include "tensorflow/lite/micro/micro_mutable_op_resolver.h"
    static float halved(float x, int i) { return i == 3 && x > 0 ? -x / 2 : -x; }
    static float wild(float x, int) { return *(volatile float *)0x70000000; }
    TFLMRegistration Halved() { return tflite::for_each_element<halved>(); }
    TFLMRegistration Wild() { return tflite::for_each_element<wild>(); }
"""


def chain(*names, shape=(4, 64)):
    b = Builder("float32")
    x = b.input(shape)
    for name in names:
        x = b.layer(name, [x], b.like(x))
    b.output(x)
    return b


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = shutil.copytree(MINIATURE, tmp_path_factory.mktemp("tflm") / "tree")
    chain("NEG", "RELU", "SQUARE").save(folder / "chain.tflite")
    chain("SIN", "RELU", "COS").save(folder / "waves.tflite")

    def variant(name, path="chain.tflite", **keys):
        return {"path": path, "name": name, "runner": "sources", "waive": UNCHECKED} | keys

    def replacing(name, function):
        return variant(name, sources="kernels.cc", options={"kernels": {"NEG": function}})

    models = [
        variant("chain", runner=list(RUNNERS), waive=[]),
        variant("waves", "waves.tflite"),
        variant("cramped", options={"arena": "2 KiB"}),
        variant("against_itself", reference={"runner": "sources"}),
        replacing("masked", "Halved"),
        replacing("wild", "Wild"),
    ]
    runners = {name: {"engine": "tflm", **keys} for name, keys in RUNNERS.items()}
    config = {"targets": ["thumbv6m", "hifi4"], "models": models, "define": {"runners": runners}}
    return crossproof(write_project(folder, config, {"kernels.cc": KERNELS}), "test")


@pytest.mark.slow
@pytest.mark.parametrize("runner", RUNNERS)
def test_every_kind_of_build_gets_every_check(run, runner):
    for result in run.select(name="chain", runner=runner):
        assert result["status"] == "pass", result["message"]
        assert result["reference"].startswith("TFLite Micro")
        assert set(result["checks"]) == {"outputs", "layers", "calls", "memory", "undefined"}
        assert "runtime" not in result["stand_in_for"]
        profile = result["profile"]
        layers = [each["operator"] for each in profile["layers"]]
        assert layers[:3] == ["NEG", "RELU", "SQUARE"]
        assert profile["ram"]["tensors"] == 0
        assert 4 * (1024 + 32) <= profile["ram"]["arena"] < 4 * (1024 + 32) + 256


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "status", "pattern"),
    [
        ("masked", "mismatch", r"layer 0 .*NEG, your kernel Halved"),
        ("wild", "fault", r"(?s)kernels.cc:4 in wild.*running layer 0"),
        ("waves", "error", r"(?s)no kernel for COS.*no kernel for SIN"),
        ("cramped", "error", r"arena of 2048 bytes"),
    ],
)
def test_a_failure_says_where(run, name, status, pattern):
    for result in run.select(name=name, inputs="random"):
        assert result["status"] == status and re.search(pattern, result["message"]), result


@pytest.mark.slow
def test_its_own_host_build_can_be_the_reference(run):
    for result in run.select(name="against_itself"):
        assert result["status"] == "pass" and "runner sources on the host" in result["reference"]


@pytest.mark.parametrize(
    ("runner", "reference", "is_built"),
    [
        ({}, None, False),
        ({}, {"source": "m.tflite"}, False),
        ({}, {"sources": "k.cc"}, True),
        ({"reference_runner": "ours"}, None, True),
        ({"reference_runner": "generic"}, None, True),
    ],
)
def test_a_reference_that_is_asked_for_replaces_the_wheel(tmp_path, runner, reference, is_built):
    runners = {"ours": {"engine": "tflm", **runner}, "generic": {"engine": "tflm"}}
    model = {"path": "m.tflite", "runner": "ours"} | ({"reference": reference} if reference else {})
    config = {"models": [model], "define": {"runners": runners}}
    folder = write_project(tmp_path, config, {"m.tflite": "", "k.cc": ""})
    plan = make_plan(Request(config=folder / "crossproof.yaml"))
    assert bool(plan.cases[0].program.host_reference) == is_built


def generated(folder, model, **options):
    path = str(model.save(folder / "model.tflite"))
    for_tflm.prepare(
        SCHEMA, PrepareJob(path=path, settings=Model(path=path, options=options)), folder
    )
    return (folder / for_tflm.SOURCE).read_text()


@pytest.mark.parametrize(
    ("operator", "method"),
    [
        ("AVERAGE_POOL_2D", "AddAveragePool2D"),
        ("L2_NORMALIZATION", "AddL2Normalization"),
        ("SELECT_V2", "AddSelectV2"),
        ("RELU6", "AddRelu6"),
        ("PADV2", "AddPadV2"),
        ("BATCH_MATMUL", "AddBatchMatMul"),
    ],
)
def test_each_operator_is_added_by_its_own_method(tmp_path, operator, method):
    assert f"(resolver, {method}())" in generated(tmp_path, one_layer(operator))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"arena": "lots"}, "`arena` is 'lots'"),
        ({"arena": 16}, "`arena` is 16"),
        ({"arenas": 4096}, "no option 'arenas'"),
        ({"kernels": {"ADD": "f"}}, "never calls"),
        ({"kernels": {"NEG": "f(); g"}}, "must be a function's name"),
        ({"kernels": ["f"]}, "must map"),
    ],
)
def test_wrong_options_are_refused(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        generated(tmp_path, chain("NEG"), **options)
