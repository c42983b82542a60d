"""Results made by hand, for reports of runs that would take too long to have for real."""

import hashlib
import json
import math
import os
import random

from crossproof.formats.results import Results

STAND_INS = {"hifi4": "a related core", "vision": "another related core"}
METRICS = {"flash": 10_000, "ram": 2_000, "stack": 100, "heap": 0, "instructions": 50_000}
HOSTILE = (
    "</script><img src=x onerror=\"window.pwned=1\">]]>&amp; `$(touch pwned)` 'q' \x1b[2J\x00\ufffe"
    "\n\n::error::forged\n##[error]forged\n# heading | [link](x) @someone 100%0A"
)


def case(name="net", status="pass", target="thumbv6m", inputs="ones", toolchain="open", **more):
    stand_in_for = ["core"] if target in STAND_INS and toolchain == "open" else []
    return {
        "id": f"{target}/{toolchain}/onnx/{name}/{inputs}",
        "target": target,
        "toolchain": toolchain,
        "stand_in": bool(stand_in_for),
        "stand_in_for": stand_in_for,
        "runner": "onnx",
        "model": f"models/{name}.onnx",
        "name": name,
        "inputs": inputs,
        "status": status,
        "message": "" if status == "pass" else f"why {name} is a {status}",
        "metrics": METRICS,
        **more,
    }


def document(cases, planned=None, **record):
    """What results.json holds after a run of `cases`, out of those `planned`."""
    planned = planned or cases
    targets = {}
    for target, first in {each["target"]: each for each in planned}.items():
        ids = [each["id"] for each in planned if each["target"] == target]
        targets[target] = {
            "toolchain": first["toolchain"],
            "stand_in_for": first["stand_in_for"],
            "stand_in_notes": {target: STAND_INS[target]} if first["stand_in"] else {},
            "plan": {"digest": hashlib.sha256(json.dumps(ids).encode()).hexdigest(), "cases": ids},
            "replay": {"sources": [f"bundles/{target}.tar.gz"]},
            **record,
        }
    return {"format": 1, "results": cases, "targets": targets}


def results(cases, planned=None, **record):
    return Results.model_validate(document(cases, planned, **record))


def save(folder, cases, planned=None, **record):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(document(cases, planned, **record)))
    return folder


def in_actions(folder):
    return os.environ | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_REPOSITORY": "acme/kernels",
        "GITHUB_RUN_ID": "77",
        "GITHUB_WORKSPACE": str(folder),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }


def mismatch(name="net", **more):
    """A failure with all that can be plotted."""
    expected = [math.sin(index / 4) for index in range(32)]
    actual = [value * (0.6 if 12 <= index < 20 else 1) for index, value in enumerate(expected)]
    actual[27] = None
    errors = [("conv1", 0.0), ("relu1", 2e-7), ("conv2", 0.31), ("dense", 0.4)]
    details = {
        "source": {"file": "kernels/conv.c", "line": 41, "function": "conv2d"},
        "outputs": [
            {"name": "y", "positions": [*range(32)], "expected": expected, "actual": actual}
        ],
        "layers": [
            {"name": layer, "operator": layer[:4].title(), "max_abs_error": e, "diverges": e > 0.1}
            for layer, e in errors
        ],
    }
    return case(name, "mismatch", **{"details": details, "max_abs_error": 0.4, **more})


def five_thousand(growth=0):
    """With `growth`, every 50th model has that many percent more flash."""
    draw, cases = random.Random(0), []
    for number in range(625):
        name, flash = f"operator_{number:03}", draw.randrange(2_000, 900_000)
        flash += flash * growth // 100 if number % 50 == 1 else 0
        metrics = {"flash": flash, "ram": draw.randrange(90_000), "instructions": number**3}
        for target in ("thumbv6m", "rp2040", "hifi4", "vision"):
            for inputs in ("ones", "random"):
                where = {"target": target, "inputs": inputs, "metrics": metrics}
                if (number % 100, target, inputs) == (99, "vision", "random"):
                    cases.append(mismatch(name, **where))
                else:
                    cases.append(case(name, "xfail" if number == 300 else "pass", **where))
    return cases
