"""Writes models that sweep each operator's awkward attributes: `python sweep.py FOLDER`.

Each function makes a model for each element type, with many independent layers in it.
"""

import sys
from pathlib import Path

import sweep_arithmetic
import sweep_layers
import sweep_movement
from builder import Builder

FAMILIES = [*sweep_layers.FAMILIES, *sweep_arithmetic.FAMILIES, *sweep_movement.FAMILIES]


def write_sweep(folder: Path, seed: int = 0) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for family in FAMILIES:
        for dtype in ("int8", "int16", "float32"):
            family(model := Builder(dtype, seed))
            if model.model.subgraphs[0].outputs:
                paths.append(model.save(folder / f"{family.__name__}_{dtype}.tflite"))
    return paths


if __name__ == "__main__":
    write_sweep(Path(sys.argv[1]))
