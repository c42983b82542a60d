"""Makes an ordinary crossproof project of some node tests."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from conformance.known import TARGETS, Known
from conformance.node_tests import TOLERANCE_FILE
from crossproof.base.errors import UsageError

_SUITE = "node-tests"
# ONNX's test runner allows a bfloat16 output two units in the last place.
_BFLOAT16_RTOL = 2**-6


def write_project(folder: Path, tests: Sequence[Path], known: Known) -> Path:
    """Returns the config file. The tests, which share a folder, are linked in beside it."""
    config = folder / "crossproof.yaml"
    models = [_model(test, known) for test in tests]
    folder.mkdir(parents=True, exist_ok=True)
    link = folder / _SUITE
    if not link.is_symlink() and (link.exists() or config.exists()):
        theirs = config if config.exists() else link
        raise UsageError(f"{theirs} would be replaced.", "Move it, or choose another --out.")
    link.unlink(missing_ok=True)
    link.symlink_to(tests[0].parent.absolute())
    config.write_text(json.dumps({"targets": TARGETS, "models": models}, indent=1))
    return config


def _model(test: Path, known: Known) -> dict[str, Any]:
    return {
        "path": f"{_SUITE}/{test.name}/model.onnx",
        "tolerance": _tolerance(test),
        "xfail": [cause.xfail().model_dump() for cause in known.causes_of(test.name)],
    }


def _tolerance(test: Path) -> dict[str, float]:
    tolerance: dict[str, float] = json.loads((test / TOLERANCE_FILE).read_text())
    outputs = onnx.load_model(test / "model.onnx").graph.output
    # A model has one tolerance, so outputs of mixed types keep the tighter one.
    if all(output.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16 for output in outputs):
        tolerance["rtol"] = max(tolerance["rtol"], _BFLOAT16_RTOL)
    return tolerance
