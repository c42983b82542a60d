import numpy as np
import pytest

from tests.support import REPOSITORY, crossproof, write_project

pytestmark = pytest.mark.slow
SWEEP = REPOSITORY / "examples/pte/sweep"
SIGMOID = ("--model", SWEEP / "sigmoid.pte")


@pytest.mark.parametrize(("value", "status"), [(0.5, "pass"), (1, "mismatch")])
def test_it_gets_the_cases_inputs_and_its_own_expected_outputs(replay, bundles, value, status):
    np.savez("expected.npz", *np.full((3, 4, 9), value, np.float32))
    run = replay(*bundles.values(), *SIGMOID, "--expected", "expected.npz")
    assert {(result["id"], result["status"]) for result in run.results} == {
        (f"{target}/open/pte/sigmoid/zeros", status) for target in bundles
    }


def test_with_no_expected_outputs_it_runs_and_cannot_pass(replay, bundles):
    run = replay(bundles["hifi4"], *SIGMOID)
    assert (run.status, run.statuses()) == (1, {"skip"})
    assert "Output 0, float32[4, 9]: [0.5 0.5" in run.stdout
    assert (np.load(run.out / "outputs/hifi4.npz")["arr_0"] == np.full((4, 9), 0.5)).all()


def test_it_may_have_another_signature(replay, bundles):
    run = replay(bundles["thumbv6m"], "--model", SWEEP / "passed_through.pte")
    assert run.one()["id"] == "thumbv6m/open/pte/passed_through/ones"
    assert (np.load(run.out / "outputs/thumbv6m.npz")["arr_0"] == np.ones((11, 6))).all()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((*SIGMOID, "--case", "*/good/*"), "has its own compiled in"),
        ((*SIGMOID, "--expected", "small.npy"), "the model has 3 outputs"),
        ((*SIGMOID, "--allow-empty"), "not for --model"),
        (("--model", "small.npy"), "small.npy"),
        (("--model", "missing.pte"), "does not exist"),
        (("--expected", "small.npy"), "goes with --model"),
    ],
)
def test_bad_usage(replay, bundles, flags, words):
    np.save("small.npy", np.ones(2, np.float32))
    run = replay(bundles["hifi4"], *flags)
    assert (run.status, words in run.stderr) == (2, True), run.text


def test_a_target_whose_runner_was_not_built_is_not_left_out(replay, bundles, tmp_path):
    xfail = {"target": "vision", "status": "build-error", "reason": "no exporter"}
    model = {"path": "unmade.pte", "make": ["/bin/false"], "xfail": xfail}
    project = write_project(tmp_path / "project", {"targets": ["vision"], "models": [model]})
    broken = crossproof(project, "package").out / "bundles/vision.tar.gz"
    np.savez("expected.npz", *np.full((3, 4, 9), 0.5, np.float32))
    run = replay(bundles["hifi4"], broken, *SIGMOID, "--expected", "expected.npz")
    assert (run.status, run.statuses(target="hifi4")) == (1, {"pass"})
    assert run.statuses(target="vision") == {"build-error"}
    assert replay(broken, *SIGMOID).statuses() == {"build-error"}
