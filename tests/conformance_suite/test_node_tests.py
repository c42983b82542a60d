"""`python -m conformance`: seeded samples of ONNX's node tests, and the guards on its verdict."""

import subprocess
import sys

import onnx
import pytest
import yaml

from conformance.__main__ import main
from conformance.known import KNOWN_FAILURES, TARGETS, read_known
from conformance.node_tests import node_tests, sample
from conformance.tables import cause_table
from crossproof.base import locations
from tests.support import REPOSITORY, Run

pytestmark = pytest.mark.slow


def conformance(out, *arguments):
    command = [sys.executable, "-m", "conformance", f"--out={out}", *map(str, arguments)]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=1800)
    assert "Traceback" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, out)


def known_file(folder, *causes, version=onnx.__version__):
    path = folder / "known.yaml"
    path.write_text(yaml.safe_dump({"onnx": version, "causes": causes}))
    return path


def cause(test, says):
    fields = {"lies_with": "generator", "status": "build-error"}
    return {"reason": f"It says {says}.", "says": [says], "tests": [test], **fields}


@pytest.fixture(scope="module")
def suite():
    return node_tests(locations.home() / "node-tests")


@pytest.mark.parametrize(
    ("count", "seed"), [(20, 0), pytest.param(100, 1, marks=pytest.mark.exhaustive)]
)
def test_sample_passes_or_fails_as_listed_on_every_target(tmp_path, suite, count, seed):
    run = conformance(tmp_path, "--sample", count, "--seed", seed)
    assert run.status == 0, run.text
    known = read_known()
    assert {(each["name"], each["target"]): each["status"] for each in run.results} == {
        (test.name, target): "xfail"
        if any(target in each.targets for each in known.causes_of(test.name))
        else "pass"
        for test in sample(suite, count, seed)
        for target in TARGETS
    }


def test_known_failure_cannot_hide_another_cause(tmp_path):
    pool = "test_globallppool_default"
    causes = cause(pool, "operator GlobalLpPool"), cause("test_loop11", "something else")
    known = known_file(tmp_path, *causes)
    run = conformance(tmp_path, pool, "test_loop11", "--target=host", "--known", known)
    assert run.statuses() == {"xfail"}
    assert run.status == 1
    assert "| `host` | 2 | 0 | 1 | 0 | 0 | 1 |" in run.stdout
    assert "test_loop11/test_data_set_0: fails for another cause" in run.stdout


@pytest.mark.parametrize(
    ("causes", "version", "arguments", "problem"),
    [
        ([], "1.0.0", [], "those of onnx 1.0.0"),
        ([cause("test_gone", "x")], onnx.__version__, [], "do not exist: test_gone"),
        ([cause("test_abs", "x"), cause("test_abs", "y")], onnx.__version__, [], "listed 2 times"),
        ([], onnx.__version__, ["abs"], "No node test is named 'abs'"),
        ([], onnx.__version__, ["--sample=0"], "chooses no tests"),
    ],
)
def test_bad_list_or_choice_is_refused(tmp_path, capsys, causes, version, arguments, problem):
    known = known_file(tmp_path, *causes, version=version)
    assert main([*arguments, f"--known={known}", f"--out={tmp_path}"]) == 2
    assert problem in capsys.readouterr().err


def test_larger_sample_holds_the_smaller_and_another_seed_does_not(suite):
    assert set(sample(suite, 20)) < set(sample(reversed(suite), 40))
    assert not set(sample(suite, 20)) < set(sample(suite, 40, seed=1))


def test_manual_has_the_listed_causes(suite):
    table = cause_table({test.name for test in suite}, read_known(KNOWN_FAILURES))
    assert table in (REPOSITORY / "docs/reference/conformance.md").read_text()
