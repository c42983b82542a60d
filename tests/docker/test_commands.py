"""`--docker` on the command line, from a base that has no Python."""

import os
import signal
import subprocess
import time

import pytest

from tests.build.own import engines
from tests.support import COMMAND, REPOSITORY, UNCHECKED, c_model, crossproof, write_project

pytestmark = pytest.mark.slow

SAME = "void kernel(const int *x, int *y) { *y = *x; }"
ON_TARGET = "void kernel(const int *x, int *y) { *y = *x; if (sizeof(void *) == 4) { %s; } }"
SAYS_IF_OPENED = 'if (fd >= 0) write(1, "it opened", 9);'
KERNELS = {
    "good.c": SAME,
    "wrong.c": ON_TARGET % "*y ^= 1",
    "faults.c": ON_TARGET % "__builtin_trap()",
    "broken.c": ON_TARGET % "nothing++",
    "hangs.c": ON_TARGET % "for (;;) *(volatile int *)y = 0",
}


@pytest.fixture(scope="module")
def base(bases):
    return bases.make()


@pytest.fixture(autouse=True)
def _with_base(_no_pull, bases, base, monkeypatch):
    monkeypatch.setenv("CROSSPROOF_DOCKER_BASE", base)
    yield
    assert bases.containers(base) == []


def project(folder, names, **config):
    models = [c_model(name) for name in names]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models, **config}
    return write_project(folder, config, KERNELS)


def starts(engine, bases, base, since):
    """How many containers of our image have been started."""
    ids = {each.id for each in bases.derived(base)}
    wanted = {"type": "container", "event": "start"}
    events = engine.api.events(f"{since:.6f}", f"{time.time():.6f}", wanted, decode=True)
    return sum(event["Actor"]["Attributes"]["image"] in ids for event in events)


def test_a_build_of_ones_own_gets_ccache_and_the_cxx_library(tmp_path):
    cmake = "cmake_minimum_required(VERSION 3.20)\nproject(own C CXX)\n"
    cmake += "add_executable(own engine.c ordered.cpp)"
    ordered = "#include <set>\nstd::set<int> made_before_main{3, 1, 2};"
    runners = {"own": {"cmake": {"folder": ".", "target": "own"}}}
    models = [engines.expecting(tmp_path, 42, waive=UNCHECKED)]
    files = {"CMakeLists.txt": cmake, "ordered.cpp": ordered}
    run = crossproof(engines.project(tmp_path, runners, files, models=models), "test", "--docker")
    assert run.statuses() == {"pass"}, run.text


def test_results_and_bundles_are_those_of_a_native_run(tmp_path, engine, bases, base):
    models = [c_model(name, timeout=1 if name == "hangs.c" else 60, waive=[]) for name in KERNELS]
    models.append(str(REPOSITORY / "examples/models/waveform_conv1d.onnx"))
    project(tmp_path, [], models=models)
    native = crossproof(tmp_path, "test", "--out", "native")
    assert crossproof(tmp_path, "fetch", "--docker").status == 0
    since = time.time()
    docker = crossproof(tmp_path, "test", "--docker", "--out", "docker")

    def verdicts(run):
        keys = ("status", "message", "metrics", "max_abs_error")
        return {each["name"]: [each[key] for key in keys] for each in run.results}

    assert docker.statuses() == {"pass", "mismatch", "fault", "build-error", "timeout"}
    assert (docker.status, verdicts(docker)) == (native.status, verdicts(native))
    bundles = [(run.out / "bundles/thumbv6m.tar.gz").read_bytes() for run in (native, docker)]
    assert bundles[0] == bundles[1]
    assert not any(each["cached"] for each in docker.results)
    assert starts(engine, bases, base, since) == 2  # One builds, and one runs the images.
    assert {path.lstat().st_uid for path in docker.out.rglob("*")} == {os.getuid()}

    again = crossproof(tmp_path, "test", "--docker", "--case", "*/good/*")
    assert again.one()["cached"]
    assert "Building the image" not in again.text
    assert len(bases.derived(base)) == 1


def test_a_strangers_bundle_reaches_nothing_of_the_host(tmp_path, monkeypatch):
    home, out, private = tmp_path / "home", tmp_path / "out", tmp_path / "private"
    private.touch()
    written = [home / "toolchains/planted", home / "planted", out / "planted", out / "work/planted"]
    attempts = [f'open("{path}", O_WRONLY | O_CREAT | O_TRUNC, 0644)' for path in written]
    attempts.append(f'open("{private}", O_RDONLY)')
    # Whether a write lands is seen on the host. The container has a /tmp of its own.
    body = "".join(f"fd = {each}; if (fd >= 0) close(fd);" for each in attempts) + SAYS_IF_OPENED
    source = "#include <fcntl.h>\n#include <unistd.h>\n" + ON_TARGET % f"int fd; {body}"
    folder = project(tmp_path / "theirs", ["k.c"])
    (folder / "k.c").write_text(source)
    assert crossproof(folder, "package").status == 0
    bundle = folder / "build/crossproof/bundles/thumbv6m.tar.gz"
    monkeypatch.setenv("CROSSPROOF_HOME", str(home))  # So the container's apt fetches QEMU.

    confined = crossproof(tmp_path, "replay", bundle, "--docker", "--out", out)
    result = confined.one(status="fault")
    assert str(private) in result["message"] and "it opened" not in confined.log(result)
    assert [path for path in (*written, home / "cache") if path.exists()] == []


def test_a_model_sees_only_its_declared_files_though_the_build_sees_the_project(tmp_path):
    source = """
        #include <stdio.h>
        void kernel(const int *x, int *y) {
            char text[16] = "";
            FILE *file = fopen(TABLE, "r");
            *y = file && fread(text, 1, 15, file) ? puts(text) >= 0 : 0;
            if (file) fclose(file);
        }
    """
    paths = {"declared": "table.txt", "absolute": tmp_path / "table.txt"}
    models = [
        c_model("k.c", name=name, files="table.txt", defines={"TABLE": f'"{path}"'})
        for name, path in paths.items()
    ]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    write_project(tmp_path, config, {"k.c": source, "table.txt": "its-content"})
    run = crossproof(tmp_path, "test", "--docker")
    assert "its-content" in run.log(run.one(name="declared", status="pass"))
    refused = run.one(name="absolute", status="error")
    assert "table.txt', outside its case" in refused["message"]
    assert "its-content" not in run.log(refused)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It never came about.")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_an_interrupt_or_a_kill(tmp_path, engine, bases, base, number):
    def is_emulating():
        assert run.poll() is None, run.communicate()
        running = [each["Id"] for each in bases.containers(base) if each["State"] == "running"]
        return any("qemu-system" in str(engine.api.top(each)) for each in running)

    assert crossproof(project(tmp_path, ["hangs.c"]), "fetch", "--docker").status == 0
    with subprocess.Popen(
        [*COMMAND, "test", "--docker", "--timeout", "3000"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            wait_until(is_emulating)
        finally:
            run.send_signal(number)
        said, _ = run.communicate(timeout=600)
    if number == signal.SIGINT:
        assert (run.returncode, said.splitlines()[-1]) == (130, "Interrupted.")
    else:
        wait_until(lambda: bases.containers(base) == [])


def test_a_value_from_the_environment_is_hidden_in_a_container_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "tok_Zq8x3LmN0pR7sT2v")
    run = ["sh", "-c", "printf '%493s%s' x $0; exit 1", "${env.TOKEN}"]
    runner = {"extends": "c", "command": {"folder": ".", "run": run, "makes": "e.o"}}
    project(tmp_path, ["good.c"], define={"runners": {"c": runner}})
    run = crossproof(tmp_path, "test", "--docker")
    assert (run.status, " x${env.TOKEN}" in run.log(run.one())) == (1, True), run.text
    assert "tok_" not in run.text + run.log(run.one())
