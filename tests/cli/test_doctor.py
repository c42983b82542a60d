import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crossproof.base.progress import Progress
from crossproof.cli.doctor import targets
from crossproof.cli.doctor.findings import State
from crossproof.cli.doctor.targets import Examiner
from crossproof.config.project_file import load_project
from crossproof.execute.local import LocalExecutor
from crossproof.plan.planner import Request, plan_targets
from crossproof.store.store import Store
from tests.support import crossproof, install, write_project


def states(run):
    lines = re.findall(r"^  (ok|note|to fetch|lacking) +(\S+(?: \S+)?)", run.stdout, re.MULTILINE)
    return {subject: state for state, subject in lines}


@pytest.fixture
def examine(tmp_path):
    """The findings for one target, by subject, on a machine with an empty store."""

    def examine(name, define=None, toolchain=None):
        project = load_project(write_project(tmp_path, {"define": define or {}}))
        (target,) = plan_targets(project, Request(targets=(name,), toolchain=toolchain))
        store = Store(tmp_path / "home", LocalExecutor(), Progress())
        return {each.subject: each for each in Examiner(project, store).target(target).findings}

    return examine


def own_target(tools=(), cc="/bin/sh"):
    emulator = {"recipe": "native", "launcher": "native"}
    toolchain = {"tools": list(tools), "cc": cc, "cxx": cc, "emulator": emulator}
    return {"targets": {"mine": {"toolchains": {"open": toolchain}}}}


def test_an_installed_toolchain_is_tried_and_its_version_shown(tmp_path):
    (version,) = [p.version for p in install("host-gcc").packages if p.name == "gcc"]
    run = crossproof(tmp_path, "doctor", "--target", "host")
    assert (run.status, states(run)["host-gcc"], states(run)["packages"]) == (0, "ok", "ok")
    assert f"gcc {version}" in run.stdout


def test_a_new_machine_is_ready_and_is_left_as_it_was(tmp_path):
    run = crossproof(tmp_path, "doctor", env=os.environ | {"CROSSPROOF_HOME": str(tmp_path / "h")})
    assert (run.status, states(run)["arm-gcc"], states(run)["stand-in"]) == (0, "to fetch", "note")
    assert run.stdout.endswith("will fetch the rest.\n")
    assert list(tmp_path.iterdir()) == []


def test_everything_that_lacks_is_told_in_one_run(tmp_path):
    (tmp_path / "file").touch()
    env = {"CROSSPROOF_HOME": str(tmp_path / "file/home"), "CROSSPROOF_STORE": "https://k:secret@x"}
    run = crossproof(tmp_path, "doctor", "--offline", "--target", "thumbv6m", env=os.environ | env)
    lacking = {subject for subject, state in states(run).items() if state == "lacking"}
    assert (run.status, lacking >= {"store", "private store", "qemu-arm"}) == (3, True), run.text
    assert "Not ready: This machine; thumbv6m" in run.stdout
    assert "secret" not in run.text


def test_a_bad_config_is_bad_usage(tmp_path):
    run = crossproof(write_project(tmp_path, {"models": ["absent.onnx"]}), "doctor")
    assert (run.status, "absent.onnx" in run.stderr) == (2, True)


def test_a_tool_that_fails_its_check_shows_what_it_said(examine):
    recipe = {"checks": [{"run": ["sh", "-c", "echo licence expired; exit 1"]}]}
    finding = examine("mine", own_target(["sdk"]) | {"toolchains": {"sdk": recipe}})["sdk"]
    assert (finding.state, "\nlicence expired" in finding.fact) == (State.LACKING, True)


@pytest.mark.parametrize(
    ("cc", "state"), [("sh", State.OK), ("no-such-cc", State.LACKING), ("bin/sh", State.LACKING)]
)
def test_a_compiler_of_the_machine_s_own_is_looked_for(examine, cc, state):
    assert [each.state for each in examine("mine", own_target(cc=cc)).values()] == [state]


def test_licensed_tools_that_cannot_be_had_say_why(examine):
    lacking = [
        f for f in examine("hifi4", toolchain="licensed").values() if f.state is State.LACKING
    ]
    assert "Cadence's tools are not set up" in lacking[0].fact
    assert "`crossproof docs licensed`" in lacking[0].remedy


def test_a_machine_without_apt_is_sent_to_docker(examine, monkeypatch, tmp_path):
    monkeypatch.setattr(targets, "BASE_ENVIRONMENT", {"PATH": str(tmp_path)})
    finding = examine("thumbv6m")["arm-gcc"]
    assert (finding.state, "--docker" in finding.remedy) == (State.LACKING, True)


class FakeEngine(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ApiVersion": "1.44", "OSType": "linux", "MemTotal": 1073741824}')


@pytest.mark.slow
def test_the_docker_engine_is_asked_on_request(tmp_path):
    def doctor(host):
        return crossproof(tmp_path, "doctor", "--docker", env=os.environ | {"DOCKER_HOST": host})

    absent = doctor(f"unix://{tmp_path}/absent.sock")
    assert (absent.status, states(absent)["engine"]) == (3, "lacking")
    with HTTPServer(("127.0.0.1", 0), FakeEngine) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        present = doctor(f"tcp://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert (present.status, "API 1.44, with 1 GiB" in present.stdout) == (0, True), present.text
