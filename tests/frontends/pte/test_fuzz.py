import pytest

from tests.frontends.pte.fuzzing import build_driver, fuzz

pytestmark = pytest.mark.slow


def test_mutants_are_refused_or_run_within_their_tensors(tmp_path):
    done = fuzz(build_driver(tmp_path), seed=1, rounds=500)
    assert done.returncode == 0, done.stderr
    # Otherwise the mutants would say little about the kernels.
    refused_at_load, refused_in_run, ran = map(int, done.stdout.split())
    assert min(refused_at_load, refused_in_run, ran) > 2000
