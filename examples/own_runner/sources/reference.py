"""The reference: each section's difference equation, in double precision."""

import json
import sys
from pathlib import Path

import numpy as np

from crossproof import records


def apply(sections: np.ndarray, signal: np.ndarray) -> np.ndarray:
    for b0, b1, b2, _, a1, a2 in sections:
        y = [0.0, 0.0]
        for fed in np.convolve(signal, [b0, b1, b2])[: len(signal)]:
            y.append(fed - a1 * y[-1] - a2 * y[-2])
        signal = np.array(y[2:])
    return signal.astype(np.float32)


for folder in map(Path, sys.argv[1:]):
    job = json.loads((folder / "job.json").read_text())
    heard: list[np.ndarray] = []
    for source, destination, call in zip(job["inputs"], job["outputs"], job["calls"], strict=True):
        (block,) = records.decode_tensors((folder / source).read_bytes())
        # The filter has state, so a later call goes on from the blocks before it.
        heard = [*heard[:call], block]
        filtered = apply(np.loadtxt(job["path"], ndmin=2), np.concatenate(heard))
        (folder / destination).write_bytes(records.encode([filtered[-len(block) :]]))
    answer = {"name": f"NumPy {np.__version__}", "follows_calls": True}
    (folder / "answer.json").write_text(json.dumps(answer))
