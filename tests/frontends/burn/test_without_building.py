"""What runner `burn` does before any Rust is compiled."""

import tomllib

import onnx
import pytest

from crossproof.build.own.shipped_crates import PINS, lock_file
from crossproof.config.project import Model
from crossproof.formats.jobs import PrepareJob
from crossproof.frontends.burn.prepare import prepare
from crossproof.frontends.serve import Unsupported
from tests.frontends.onnx.making import saved, with_external_weights
from tests.support import REPOSITORY, crossproof

CRATE = REPOSITORY / "runners" / "burn"
RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"


def prepared(folder, path):
    (folder / "generated").mkdir()
    return prepare(PrepareJob(path=str(path), settings=Model(path=str(path))), folder / "generated")


def test_a_target_with_no_rust_is_a_labelled_skip(tmp_path):
    model = saved(tmp_path, RELU)
    run = crossproof(tmp_path, "test", model, "--runner", "burn", "--target", "hifi4")
    assert (run.status, run.statuses()) == (1, {"skip"})
    assert "written in Rust, and hifi4 has no `rust_target`" in run.results[0]["message"]


def test_onnx_stays_the_default(tmp_path):
    run = crossproof(tmp_path, "test", saved(tmp_path, RELU), "--target", "host")
    assert {each["runner"] for each in run.results} == {"onnx"}


def test_weights_in_another_file_reach_the_importer(tmp_path):
    path = with_external_weights(tmp_path)
    answer = prepared(tmp_path, path)
    given = onnx.load(tmp_path / "generated" / "model.onnx", load_external_data=False)
    assert answer.reads
    assert given.graph.initializer[0].raw_data == onnx.load(path).graph.initializer[0].raw_data


def test_an_input_that_is_no_tensor_of_numbers_is_refused(tmp_path):
    path = saved(tmp_path, "(string[2] x) => (string[2] y) { y = Identity(x) }")
    with pytest.raises(Unsupported, match="input 'x' has element type string"):
        prepared(tmp_path, path)


def test_an_operator_from_a_part_of_burn_that_is_left_out_is_named(tmp_path):
    text = "(float[1,2,4] b, float[1,1,2] s) => (int64[1,3] y) { y = NonMaxSuppression(b, s) }"
    path = saved(tmp_path, text)
    with pytest.raises(Unsupported, match=r"operator NonMaxSuppression at .*`vision`"):
        prepared(tmp_path, path)


def test_the_pins_agree_with_the_manifest():
    manifest = tomllib.loads((CRATE / "Cargo.toml").read_text())
    lock = tomllib.loads(lock_file((CRATE / PINS).read_text(), "registry"))
    pinned = {(each["name"], f"={each['version']}") for each in lock["package"]}
    tables = [each["dependencies"] for each in (manifest, *manifest["target"].values())]
    wanted = {
        (name, how if isinstance(how, str) else how["version"])
        for table in (*tables, manifest["build-dependencies"])
        for name, how in table.items()
    }
    assert wanted <= pinned
