"""The JSON Schema agrees with crossproof about configs as people type them."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from crossproof.base.errors import UsageError
from crossproof.cli import editor_schema
from crossproof.config.project_file import load_project
from tests.support import REPOSITORY

SCHEMA = json.loads(editor_schema.shipped())
CONFIGS = [
    path
    for folder in ("benchmarks", "examples", "tests")
    for path in sorted((REPOSITORY / folder).rglob("crossproof.y*ml"))
]
SHIPPED = {
    "targets": "targets/*/target.yaml",
    "runners": "runners/*/runner.yaml",
    "toolchains": "toolchains/*.yaml",
}
SHA = "ab" * 32


def model(keys):
    return f"models: [{{path: k.c, {keys}}}]"


def output(keys, more=""):
    return model(f"{more}signature: {{outputs: {{{keys}}}}}")


def target(keys):
    return f"define: {{targets: {{board: {{extends: hifi4, {keys}}}}}}}"


def runner(keys):
    return f"define: {{runners: {{mine: {{extends: c, {keys}}}}}}}"


def source(keys):
    return f"define: {{toolchains: {{sdk: {{sources: [{{{keys}}}]}}}}}}"


def complaint(data):
    error = best_match(Draft7Validator(SCHEMA).iter_errors(json.loads(json.dumps(data))))
    return error and f"{error.json_path}: {error.message}"


def load(folder, text):
    (folder / "crossproof.yaml").write_text(text)
    catalog = load_project(folder / "crossproof.yaml").catalog
    for shelf in (catalog.targets, catalog.runners, catalog.recipes):
        for name in filter(shelf.is_declared, shelf.names):
            shelf[name]


def test_it_is_a_schema():
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.relative_to(REPOSITORY)))
def test_every_config_here_fits(path):
    assert complaint(yaml.safe_load(path.read_text())) is None


@pytest.mark.parametrize("kind", SHIPPED)
def test_every_shipped_definition_fits(kind):
    written = {str(p): yaml.safe_load(p.read_text()) for p in REPOSITORY.glob(SHIPPED[kind])}
    assert written and complaint({"define": {kind: written}}) is None


def test_the_manuals_examples_fit():
    page = (REPOSITORY / "docs/reference/configuration.md").read_text()
    for data in map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", page)):
        assert complaint({"models": data} if isinstance(data, list) else data) is None


@pytest.mark.parametrize(
    "text",
    [
        "# Nothing yet.",
        "models: a.onnx",
        "models: [a.onnx, {path: b.onnx}]",
        "{targets: 'hifi4, vision', inputs: ones, timeout: 30s, seed: '7', cycle_accurate: 'Yes'}",
        "x-tight: &tight {tolerance: {rtol: 1e-4}}\nmodels: [{<<: *tight, path: a.onnx}]",
        model("budget: {ram: 264 KiB, flash: '0x42000', heap: 1.5M, stack: 4096 bytes}"),
        model("budget: {instructions: 1.5e6, cycles: '1_500_000', ram: null}"),
        model("name: 2024, function: no, timeout: 0.5 s"),
        model("defines: {A: 1, B: null}, flags: -O2 -g"),
        model("defines: [A=1, B], make: [python, export.py, 3]"),
        model("ranges: {0: 1, x: [-1, 1e3]}, state: {1: 0}, dims: {batch: 2}"),
        model("constants: {w: w.npy, b: {file: all.npz, tensor: bias}}"),
        model("waive: {check: memory, reason: r}, reference: {outputs: {ones: y.npy}}"),
        model("options: {anything: [{at: all}]}, standalone: {require: OK}"),
        model("signature: {outputs: {name: y, dtype: half, shape: []}, arguments: [y, NULL, 3]}"),
        output("dtype: INT8_t, shape: 4"),
        output("dtype: '${T}', shape: ['${N}', N - 1]", "sweep: {N: [2, 3], T: int8}, "),
        model("sweep: {N: [1, {from: 4, to: 8, step: 2}]}, budget: {ram: '${N} KiB'}"),
        model("sweep: {N: 1}, xfail: {target: host, status: fault, reason: r, sweep: {N: 1}}"),
        "ci: {python: 3.12, submodules: true, triggers: push, max_growth: [2, off, flash=5%]}",
        "ci: {triggers: {push: , pull_request: {branches: main}, schedule: 0 3 * * 1}}",
        "ci: {setup: [make, {run: make, if: always(), working-directory: a}], env: {N: 1}}",
        "docker: {memory: 2 GiB, packages: cmake}",
        target("description: , aliases+: b, budget: {ram: 32K}"),
        target("toolchains: {licensed: , open: {cflags+: -Os, emulator: {parameters: {a: 1}}}}"),
        runner("standalone: true, prepare: , targets: {hifi4/open: {flags+: [-O3]}}"),
        runner("prepare: [python, p.py], reference: {run+: x, depends_on: {files: r.py}}"),
        source(f"from: sdk.tgz, sha256: 'sha256:{SHA.upper()}', strip: 1"),
        source("type: conda, packages: cmake, dependencies: false"),
    ],
)
def test_what_crossproof_takes_fits(tmp_path, text):
    load(tmp_path, text)
    assert complaint(yaml.safe_load(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "modles: a.onnx",
        "toolchain: free",
        "timeout: soon",
        "seed: -1",
        "cycle_accurate: maybe",
        "targets: []",
        "targets+: [hifi4]",
        "models: [{name: a}]",
        model("tolerence: {rtol: 1}"),
        model("tolerance: {rtoll: 1}"),
        model("budget: {ram: 264 apples}"),
        model("budget: {rom: 1}"),
        model("make: python export.py"),
        model("x-note: 1"),
        model("xfail: {target: host, status: crash, reason: r}"),
        model("xfail: {target: host, status: fault}"),
        model("waive: [{check: everything, reason: r}]"),
        model("sweep: {N: {from: 1, until: 4}}"),
        output("dtype: flaot32, shape: 4"),
        output("dtype: int8, shape: [-1]"),
        output("dtype: int8, shape: [], by_value: true"),
        "ci: {runs-on: ubuntu-24.04}",
        "ci: {triggers: [pull_request_target]}",
        "ci: {triggers: {push: {branch: main}}}",
        "ci: {shards: 0}",
        "docker: {image: debian}",
        "define: {boards: {}}",
        target("bugdet: {ram: 1}"),
        target("bare_metal+: true"),
        target("toolchains: {free: {cc: gcc}}"),
        target("toolchains: {open: {cflag+: -Os}}"),
        runner("requires: open"),
        runner("cmake: {folder: ., traget: a}"),
        source("type: rpm, packages: gcc"),
        source("from: sdk.tgz, sha256: abc"),
    ],
)
def test_what_crossproof_refuses_is_flagged(tmp_path, text):
    with pytest.raises(UsageError):
        load(tmp_path, text)
    assert complaint(yaml.safe_load(text))
