"""Drivers, sequences of calls and arriving results, on a real bundle of a model with state."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from crossproof import records
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.formats.bundle.archive import unpack_bundle
from crossproof.replay.by_hand import fetch_emulator
from crossproof.run.bundles import RunOptions, run_bundles
from crossproof.run.case import run_case
from crossproof.run.device import DeviceUnderTest
from crossproof.run.fresh_process import FreshProcess
from crossproof.run.guest_access import GuestAccess
from crossproof.workspace.workspace import open_workspace
from tests.support import c_model, crossproof, write_project

SOURCE = "void kernel(const int *x, int *y) { static int sum; *y = -(sum += *x); }"


@pytest.fixture
def staged(tmp_path, built_once):
    def package(folder):
        config = {"targets": "thumbv6m", "inputs": ["ones", "random"], "models": [c_model("sum.c")]}
        return crossproof(write_project(folder, config, {"sum.c": SOURCE}), "package")

    archive = built_once("stateful", package).out / "bundles/thumbv6m.tar.gz"
    with open_workspace(tmp_path, 2, Progress(), use_cache=False) as workspace:
        workspace.output.claim(["logs"])
        with workspace.working([]):
            yield workspace, unpack_bundle(archive, workspace.work / "bundle", "")


class Board(FreshProcess):
    """A third driver, of which there is only one."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.max_parallel, self.cache_tag, self._in_use = 1, None, threading.Lock()

    def run(self, step, case):
        assert self._in_use.acquire(blocking=False)
        ran = super().run(step, case)
        self._in_use.release()
        return ran


@pytest.mark.parametrize(
    ("sums", "status", "words"),
    [
        ([-1, -3, -6], "pass", ""),
        ([-1, -2, -3], "mismatch", "call 2 of 3"),
        ([-1], "error", "3 calls"),
    ],
)
def test_each_call_is_judged_and_a_driver_gets_no_more_than_it_can_run(staged, sums, status, words):
    workspace, bundle = staged
    case = bundle.manifest.cases[0]
    for file, values in (case.work.inputs, [1, 2, 3]), (case.work.expected, sums):
        bundle.file(file).unlink()
        bundle.file(file).write_bytes(records.encode_calls([[np.int32([v])] for v in values]))
    emulator = fetch_emulator(workspace, Catalog(), bundle, RunOptions(allow_native=True))
    device = DeviceUnderTest(workspace, emulator, [Board(workspace, emulator)])
    with ThreadPoolExecutor(3) as threads:
        results = threads.map(lambda _: run_case(device, bundle, case, None)[0], range(3))
    assert {(each.status, words in each.message) for each in results} == {(status, True)}


def test_right_outputs_from_a_shortcut_do_not_excuse_a_refused_file(staged):
    class Prying(FreshProcess):
        def run(self, step, case):
            return replace(super().run(step, case), access=GuestAccess(refused=("../table",)))

    workspace, bundle = staged
    emulator = fetch_emulator(workspace, Catalog(), bundle, RunOptions(allow_native=True))
    device = DeviceUnderTest(workspace, emulator, [Prying(workspace, emulator) for _ in range(2)])
    assert run_case(device, bundle, bundle.manifest.cases[0], None)[0].status == "fault"


def test_a_result_arrives_while_another_case_has_not_ended(staged, monkeypatch):
    workspace, bundle = staged
    first, second = bundle.manifest.cases
    heard = threading.Event()

    def held_back(device, bundle, case, timeout):
        assert case is first or heard.wait(60)
        return run_case(device, bundle, case, timeout)

    monkeypatch.setattr("crossproof.run.bundles.run_case", held_back)
    arriving = run_bundles(workspace, Catalog(), [bundle], RunOptions(allow_native=True))
    assert next(arriving).id == first.label.id
    heard.set()
    assert [(each.id, each.status) for each in arriving] == [(second.label.id, "pass")]
