"""Times calls on new arrays, in turn with starts of an emulator that makes one such call."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from crossproof.testing import Call, Target

_TURNS, _CALLS_A_TURN, _ELEMENTS = 21, 50, 16


def test_timing(crossproof_target: Target) -> None:
    library, calls, starts = crossproof_target.build("scale.c"), [], []

    def call(first: int) -> Call:
        x, y = np.arange(first, first + _ELEMENTS, dtype=np.int16), np.zeros(_ELEMENTS, np.int32)
        started = time.perf_counter()
        made: Call = library.scale(x, y, _ELEMENTS, -3)
        calls.append(time.perf_counter() - started)
        np.testing.assert_array_equal(y, x * -3)
        return made

    bundle = call(0).save("one.tar.gz", {"y": np.arange(_ELEMENTS) * -3})
    replay = [sys.executable, "-m", "crossproof", "replay", "--print-command", str(bundle)]
    start = subprocess.run(replay, check=True, capture_output=True, text=True).stdout
    calls.clear()
    for _ in range(_TURNS):
        started = time.perf_counter()
        subprocess.run(["/bin/sh", "-c", start], check=True)
        starts.append(time.perf_counter() - started)
        for first in range(_CALLS_A_TURN):
            call(first)
    figures = [statistics.mean(calls), statistics.median(starts)]
    Path("seconds.json").write_text(json.dumps(figures))
