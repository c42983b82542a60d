"""A damaged file is refused or read, with no traceback. FUZZ_ROUNDS goes on for longer."""

import os

import numpy as np
import pytest

from crossproof.base.errors import UsageError
from crossproof.frontends.serve import Unsupported
from tests.frontends.tflite.making import WAVEFORM, prepared, write_sweep
from tests.support import crossproof

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "400"))


def damaged(content, rng):
    words = np.frombuffer(content[: len(content) // 4 * 4], "<i4").astype(np.int64)
    # Small words are the sizes, indices and offsets. Most others are weights.
    places = np.flatnonzero(abs(words) < 1 << 20)
    for at in rng.choice(places[1:], rng.integers(1, 3)):
        choices = [
            0,
            1,
            -1,
            2**31 - 1,
            words[at] + 1,
            words[at] - 4,
            words[at] ^ 1 << rng.integers(30),
        ]
        words[at] = rng.choice(choices)
    return words.astype("<i4").tobytes()


def is_taken(folder, content):
    (folder / "damaged.tflite").write_bytes(content)
    try:
        return bool(prepared(folder, folder / "damaged.tflite"))
    except (UsageError, Unsupported):
        return False


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    paths = write_sweep(tmp_path_factory.mktemp("sweep"))
    return [each.read_bytes() for each in paths if each.stat().st_size < 6000]


def test_a_truncated_file_is_never_read_as_another_model(tmp_path):
    content = WAVEFORM.read_bytes()
    prepared(tmp_path, WAVEFORM)
    whole = (tmp_path / "model.c").read_text()
    for size in (*range(0, len(content), 29), *range(len(content) - 16, len(content))):
        assert not is_taken(tmp_path, content[:size]) or (tmp_path / "model.c").read_text() == whole


def test_damage_never_ends_in_a_traceback(tmp_path, originals):
    rng = np.random.default_rng(0)
    taken = [is_taken(tmp_path, damaged(originals[i % len(originals)], rng)) for i in range(ROUNDS)]
    assert 0.05 < np.mean(taken) < 0.8


def test_a_truncated_file_is_exit_status_2(tmp_path):
    (tmp_path / "cut.tflite").write_bytes(WAVEFORM.read_bytes()[:1500])
    run = crossproof(tmp_path, "test", "cut.tflite", "--target", "host", "--inputs", "ones")
    assert run.status == 2
    assert "cut.tflite: It is truncated or corrupt" in run.text
