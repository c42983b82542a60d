"""Ports that go wrong, from ../shared/cases, gathered into one project."""

import psutil
import pytest
import yaml

from tests.support import SHARED, TARGETS, crossproof, needs_shared, write_project

pytestmark = [pytest.mark.slow, needs_shared]

VERDICTS = [
    ("portable", "ones", "pass", []),
    ("portable", "random", "pass", []),
    ("plain-char", "ones", "pass", []),
    ("plain-char", "random", "mismatch", ["1 of 1", "Plain `char` is signed in the host build"]),
    (
        "needs-mkdir",
        "ones",
        "build-error",
        [
            "mkdir is wanted by prepare_log_folder at ",
            "kernel.c:3.",
            "This C library has no such call",
        ],
    ),
    (
        "atomic-counter",
        "ones",
        "build-error",
        [
            "__atomic_fetch_add_4 is wanted by count_calls at ",
            "kernel.c:6.",
            "This build has no atomic read-modify-write",
        ],
    ),
    ("unaligned-load", "ones", "fault", ["unaligned access at ", "kernel.c:6 in read_header"]),
    ("endless-loop", "ones", "timeout", ["kernel.c:6 in wait_ready"]),
    ("silent-exit", "ones", "error", ["left without its outputs"]),
    ("stack-overflow", "ones", "fault", ["stack overflow", "descend calls itself"]),
    ("over-budget", "ones", "over-budget", ["RAM: 400,", "used, 270,336 bytes (264 KiB) allowed"]),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = []
    for config in sorted((SHARED / "cases").glob("*/crossproof.yaml")):
        name = config.parent.name
        (model,) = yaml.safe_load(config.read_text())["models"]
        inputs = [verdict[1] for verdict in VERDICTS if verdict[0] == name]
        models.append(
            model | {"name": name, "path": str(config.parent / "kernel.c"), "inputs": inputs}
        )
    folder = write_project(tmp_path_factory.mktemp("cases"), {"timeout": 3, "models": models})
    return crossproof(folder, "test")


@pytest.mark.parametrize(("name", "inputs", "status", "phrases"), VERDICTS)
def test_verdict_on_every_target(run, name, inputs, status, phrases):
    for target in TARGETS:
        result = run.one(name=name, inputs=inputs, target=target)
        assert result["status"] == status, result["message"]
        for phrase in phrases:
            assert phrase in result["message"]


def test_no_emulator_is_left_running(run):
    folders = (process.info["cwd"] or "" for process in psutil.process_iter(["cwd"]))
    assert [folder for folder in folders if folder.startswith(str(run.out))] == []


def test_sound_inputs_get_no_warning(run):
    assert [each["warnings"] for each in run.select(name="portable")] == [[]] * 2 * len(TARGETS)
