"""The project that has every fault in every heavy layer, and the count of what was caught."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from benchmarks.errors import Invalid
from benchmarks.planted.prepare import FAULTS

_HEAVY = ("Conv", "Gemm")
# An emulated core takes a hundred times as long to compute the same floats.
TARGET = "host"
_WAIVERS = {
    "calls": "On an emulated core, the larger models get only one call.",
    "memory": "Runner onnx does not get this check either.",
    "undefined": "Runner onnx does not get this check either.",
}


@dataclass(frozen=True)
class Tally:
    """The faults, by their names."""

    planted: list[str]
    caught: list[str]
    blamed: list[str]
    """Those whose every failing case names the layer that has the fault."""


def write_project(folder: Path, models: Sequence[Path]) -> None:
    """Each model is also there without a fault, and must pass."""
    waive = [{"check": check, "reason": reason} for check, reason in _WAIVERS.items()]
    entries = [
        {"path": str(model.resolve()), "runner": "planted", "waive": waive, **variant}
        for model in models
        for variant in ({"name": model.stem}, *_faults(model))
    ]
    prepare = ["${python}", "-m", "benchmarks.planted.prepare"]
    runner = {"extends": "onnx", "keys": ["options"], "prepare": prepare}
    config = {"targets": TARGET, "models": entries, "define": {"runners": {"planted": runner}}}
    (folder / "crossproof.yaml").write_text(json.dumps(config), encoding="utf-8")


def _faults(model: Path) -> Iterator[dict[str, Any]]:
    graph = onnx.shape_inference.infer_shapes(onnx.load(model)).graph
    types = {each.name: each.type.tensor_type for each in (*graph.value_info, *graph.output)}
    for layer, node in enumerate(graph.node):
        for fault in FAULTS if node.op_type in _HEAVY else ():
            shape = [each.dim_value for each in types[node.output[0]].shape.dim]
            options = {"layer": layer, "fault": fault, "shape": shape}
            yield {"name": f"{model.stem}, layer {layer}, {fault}", "options": options}


def tally(results: Sequence[dict[str, Any]]) -> Tally:
    by_name: dict[str, list[dict[str, Any]]] = {}
    for result in results:
        by_name.setdefault(result["name"], []).append(result)
    found = Tally([], [], [])
    for name, cases in by_name.items():
        layer = re.search(r", (layer \d+),", name)
        allowed = ("pass", "mismatch") if layer else ("pass",)
        if odd := next((each for each in cases if each["status"] not in allowed), None):
            raise Invalid(f"{odd['id']} is {odd['status']}: {odd['message']}")
        if layer:
            messages = [each["message"] for each in cases if each["status"] == "mismatch"]
            is_right = all(each.startswith(f"First wrong layer: {layer[1]} ") for each in messages)
            found.planted.append(name)
            found.caught.extend([name] * bool(messages))
            found.blamed.extend([name] * bool(messages and is_right))
    return found
