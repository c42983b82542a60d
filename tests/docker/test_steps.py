"""The executor and the store, in real containers."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from docker.types import Mount

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.config.docker import Docker
from crossproof.config.recipe import Recipe
from crossproof.docker import confinement, container
from crossproof.docker.scope import Scope
from crossproof.docker.session import in_docker
from crossproof.docker.view import View
from crossproof.execute.step import Limits, Step
from crossproof.execute.supervisor import Cancelled, Ending
from crossproof.workspace.workspace import new_workspace
from tests.store.apt_mirror import Mirror
from tests.store.machine import TOOL, recipe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mirror():
    with Mirror() as served:
        served.publish("tool", TOOL)
        yield served


@pytest.fixture(scope="module")
def base(bases, mirror):
    """Of a distribution that is not this machine's, whose apt alone knows the mirror."""
    return bases.make(["python3"], {"etc/os-release": 'ID=other\nVERSION_ID="7"\n'}, mirror.url)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("mon dépôt, v2")


@pytest.fixture
def folders(tmp_path):
    for name in ("out/work", "project"):
        (tmp_path / name).mkdir(parents=True)
    return tmp_path / "project", tmp_path / "out/work"


@pytest.fixture
def start(bases, base, home, folders, monkeypatch):
    """Opens a workspace in Docker. Every test ends by checking that no container is left."""
    project, work = folders
    monkeypatch.setenv("CROSSPROOF_DOCKER_BASE", base)
    monkeypatch.setenv("CROSSPROOF_HOME", str(home))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def opened(*, sealed=False, toolchains=(), **settings):
        view = View(frozenset({work})) if sealed else View(frozenset({project}), frozenset({work}))
        scope = Scope(Docker(**settings), toolchains, view, sealed)
        return stack.enter_context(in_docker(new_workspace(work.parent, 2, Progress()), scope))

    with ExitStack() as stack:
        yield opened
    assert bases.containers(base) == []


def shell(workspace, script, **settings):
    return workspace.executor.run(Step(["sh", "-c", script], workspace.work, **settings))


def python(workspace, script, **settings):
    return workspace.executor.run(Step(["python3", "-Sc", script], workspace.work, **settings))


def is_alive(workspace, pid):
    """Waits a while for it to go. The server reaps orphans as each step begins."""
    gone = (shell(workspace, f"sleep 0.02; test ! -e /proc/{int(pid)}").ok for _ in range(500))
    return not any(gone)


def test_a_step_ends_as_it_does_natively(start, bases, base):
    workspace = start()
    outcome = shell(workspace, 'echo "$GIVEN"; echo err >&2; exit 7', env={"GIVEN": "é"})
    assert (outcome.status, outcome.output) == (7, "é\nerr\n")
    assert shell(workspace, "kill -SEGV $$").status == -signal.SIGSEGV
    flood = shell(workspace, "yes", limits=Limits(output_bytes=300_000))
    assert (flood.ending, flood.output) == (Ending.OUTPUT_LIMIT, "y\n" * 150_000)
    with pytest.raises(EnvironmentFailure, match=f"Cannot start no-tool in a container of {base}"):
        workspace.executor.run(Step(["no-tool"], workspace.work))
    echoed = workspace.each("", lambda number: shell(workspace, f"echo {number}").output, range(50))
    assert echoed == {number: f"{number}\n" for number in range(50)}
    assert len(bases.containers(base)) == 1


def test_a_steps_whole_group_ends_with_it(start):
    workspace = start()
    for ending, rest in (
        (Ending.TIMED_OUT, "while :; do :; done"),
        (Ending.TIMED_OUT, "wait"),
        (Ending.EXITED, ""),
    ):
        outcome = shell(workspace, f"trap '' TERM; sleep 600 & echo $!; {rest}", limits=Limits(0.3))
        assert outcome.ending is ending
        assert not is_alive(workspace, outcome.output)


def test_a_grandchild_that_is_starved_of_the_cpu_does_not_time_out(start):
    script = (  # It gets a tenth of a core for well over its limit, and the grace after that.
        "import os, time\n"
        "if os.fork(): os.wait(); os._exit(0)\n"
        "for _ in range(40):\n"
        "    end = time.process_time() + 0.01\n"
        "    while time.process_time() < end: pass\n"
        "    time.sleep(0.09)\n"
    )
    assert python(start(), script, limits=Limits(1.5)).ok


def test_a_build_is_confined(start, folders, monkeypatch):
    project, _ = folders
    for name in ("k.c", ".env", ".git/config", ".aws/credentials", "../outside"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(f"<{name}>")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "<variable>")
    workspace = start()
    read = shell(workspace, f"cd {project}; cat k.c .env .git/config .aws/* ../outside; env").output
    assert (read.count("<"), read[:5]) == (1, "<k.c>")
    for path in (project / "k.c", project / "new", "/usr/bin/new"):
        assert "Read-only file system" in shell(workspace, f"touch {path}").output
    status = shell(workspace, "cat /proc/self/status").output
    assert "CapBnd:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status


def test_only_a_fetch_has_a_network(start):
    workspace = start()
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import socket; socket.create_connection({server.getsockname()})"
        assert python(workspace, script, network=True).ok
        assert "ConnectionRefusedError" in python(workspace, script).output
    assert shell(workspace, "cat /sys/class/net/*/operstate").output.split().count("up") == 0


def test_a_fetch_sees_the_certificates_that_it_is_told_of(start):
    file = Path("/etc/passwd")  # Any file of the host that the image has its own of.
    outcome = shell(start(), f"cat {file}", env={"SSL_CERT_FILE": str(file)}, network=True)
    assert outcome.output == file.read_text()


def test_a_fetch_may_write_a_lock_file_among_the_sources(start, folders):
    project, _ = folders
    workspace = start()
    assert not shell(workspace, f"touch {project}/lock", network=True).ok
    assert workspace.executor.run(Step(["touch", "lock"], project, network=True)).ok
    assert not workspace.executor.run(Step(["rm", "lock"], project)).ok


def test_files_belong_to_the_user(start, folders, monkeypatch):
    _, work = folders
    user = os.getuid() or 4321  # Root's files would be root's anyway.
    os.chown(work, user, -1)
    monkeypatch.setattr(os, "getuid", lambda: user)
    assert shell(start(), "touch made").ok
    assert (work / "made").stat().st_uid == user


def test_a_limit_ends_the_step_says_so_and_spares_the_container(start, bases, base):
    workspace = start(memory="96 MiB", processes=32)
    greedy = python(workspace, "b'x' * (400 << 20)")
    (first,) = bases.containers(base)
    assert greedy.status == -signal.SIGKILL
    assert "limit of 96 MiB of memory, which docker.memory sets" in greedy.output
    crowd = shell(workspace, "for i in $(seq 100); do sleep 600 & done")
    assert not crowd.ok
    assert "limit of 32 processes, which docker.processes sets" in crowd.output
    assert shell(workspace, "true").ok
    assert [each["Id"] for each in bases.containers(base)] == [first["Id"]]


def test_a_source_outside_the_project_comes_into_sight(start, tmp_path):
    (tmp_path / "library").mkdir()
    for name in ("a.c", "a.h"):
        (tmp_path / "library" / name).write_text(name)
    workspace = start()
    assert not shell(workspace, f"cat {tmp_path}/library/a.h").ok
    step = Step(["sh", "-c", 'cat "${0%c}h"', f"{tmp_path}/library/a.c"], workspace.work)
    assert workspace.executor.run(step).output == "a.h"


def waiting_step(workspace, pool):
    os.mkfifo(workspace.work / "started")
    running = pool.submit(shell, workspace, "echo > started; sleep 600")
    (workspace.work / "started").read_text()
    return running


def test_cancel_ends_a_running_step_and_its_container(start, bases, base):
    workspace = start()
    with ThreadPoolExecutor() as pool:
        running = waiting_step(workspace, pool)
        workspace.executor.cancel()
        assert bases.containers(base) == []
        assert isinstance(running.exception(), Cancelled)
    with pytest.raises(Cancelled):
        shell(workspace, "true")


def test_a_container_that_dies_fails_only_the_steps_in_it(start, engine, bases, base):
    workspace = start()
    with ThreadPoolExecutor() as pool:
        running = waiting_step(workspace, pool)
        engine.api.kill(bases.containers(base)[0]["Id"])
        with pytest.raises(EnvironmentFailure, match="ended while it ran sh"):
            running.result()
    assert shell(workspace, "true").ok


def test_the_cache_keeps_host_and_container_apart(start, folders):
    _, work = folders
    step = Step(["sh", "-c", "cat /etc/os-release >out"], work, inputs=[], outputs=[work / "out"])
    native, docker = new_workspace(work.parent, 1, Progress()), start()
    seen = [
        (each.executor.run(step).cached, "ID=other" in (work / "out").read_text())
        for each in (native, docker, native, start())
    ]
    assert seen == [(False, False), (False, True), (True, False), (True, True)]


def test_the_store_uses_the_images_apt_and_distribution(start, home, mirror):
    wanted = recipe(checks=[{"run": ["grep", "ID=other", "/etc/os-release"]}])
    workspace = start()
    tool = workspace.store.ensure("tool", wanted)
    assert tool.root.parent == home / "toolchains" / f"other-7-{os.uname().machine}"
    assert {path.lstat().st_uid for path in tool.root.rglob("*")} == {os.getuid()}
    assert (
        workspace.executor.run(Step([tool.paths["tool"], "x"], workspace.work)).output == "tool x\n"
    )
    assert "Read-only" in shell(workspace, f"touch '{tool.root}/new'").output
    asked = len(mirror.requests)
    assert start().store.ensure("tool", wanted) == tool
    assert len(mirror.requests) == asked


def test_a_targets_own_image_gets_its_tools_and_runs_its_steps(start, bases, base):
    # As with many an image, its user may not install anything, and it has a command of its own.
    own = bases.variant(
        base,
        "RUN printf 'ID=vendor\\nVERSION_ID=1' >/etc/os-release\nUSER nobody\nENTRYPOINT false",
    )
    shipped = Catalog().targets["thumbv6m"].toolchains["open"]
    workspace = start(toolchains=[shipped.model_copy(update={"docker_image": own, "tools": ["a"]})])
    its, another = (workspace.store.ensure(name, recipe()) for name in "ab")
    assert its.root.parent.name.startswith("vendor-1-")
    assert another.root.parent.name.startswith("other-7-")
    for expected, settings in (
        ("vendor", {"docker_image": own}),
        ("vendor", {"tools": {its.root: ""}}),
        ("other", {"tools": {another.root: ""}}),
    ):
        assert (
            shell(workspace, ". /etc/os-release; echo $ID", **settings).output.strip() == expected
        )


def test_a_conda_package_is_solved_for_the_container(start):
    source = {"type": "conda", "packages": "ninja", "dependencies": False}
    wanted = Recipe.model_validate({"sources": source, "isolate": False})
    ninja = start().store.ensure("ninja", wanted)
    assert (ninja.root / "prefix/bin/ninja").read_bytes().startswith(b"\x7fELF")


def test_a_sealed_step_hands_back_only_the_bytes_of_its_outputs(start, folders):
    project, work = folders
    (project / "private").write_text("private")
    (work / "given").write_text("given")
    outputs = [work / name for name in ("big", "empty", "link", "pipe", "folder")]
    script = (
        f"cat given; echo changed > given; touch empty undeclared {work}/direct 2>/dev/null;"
        f"seq 500000 > big; chmod 4777 big; ln -s {project}/private link; "
        "mkfifo pipe; mkdir folder; cat link 2>/dev/null"
    )
    assert shell(start(sealed=True), script, outputs=outputs).output == "given"
    assert sorted(path.name for path in work.iterdir()) == ["big", "empty", "given"]
    assert (work / "given").read_text() == "given"
    assert (work / "big").read_text().split() == [str(each + 1) for each in range(500_000)]
    assert (work / "big").stat().st_mode == (work / "given").stat().st_mode


def test_a_sealed_step_cannot_reach_the_server_or_the_cache(start, folders):
    project, work = folders
    workspace = start(sealed=True)
    assert "Permission denied" in shell(workspace, "echo > /proc/1/fd/1").output
    assert shell(workspace, "kill -STOP 1; kill -INT 1; kill -KILL 1; echo on").output == "on\n"
    assert not workspace.executor.run(Step(["ls", str(project)], work)).ok
    step = Step(["sh", "-c", "touch sealed"], work, inputs=[], outputs=[work / "sealed"])
    trusting = start()
    ran = [each.executor.run(step) for each in (workspace, trusting, trusting)]
    assert [(each.ok, each.cached) for each in ran] == [(True, False), (True, False), (True, True)]


def test_a_missing_image_is_named(start, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        name = f"127.0.0.1:{refusing.getsockname()[1]}/missing"
        monkeypatch.setenv("CROSSPROOF_DOCKER_BASE", name)
        with pytest.raises(EnvironmentFailure, match=f"{name} is not on this machine.*refused"):
            start()


def test_a_package_that_cannot_be_installed_is_named(start):
    with pytest.raises(EnvironmentFailure, match=r"(?s)Cannot build an image.*package no-such"):
        start(packages=["no-such"])


def test_an_engine_that_mounts_some_other_folder_is_refused(start, folders, monkeypatch):
    project, work = folders
    (work / "ours").touch()

    def elsewhere(target, _source, *rest, **settings):
        return Mount(target, str(project), *rest, **settings)

    workspace = start()
    monkeypatch.setattr(confinement, "Mount", elsewhere)
    with pytest.raises(EnvironmentFailure, match=f"does not see {work}"):
        shell(workspace, "true")


def test_a_container_that_was_never_started_is_swept_once_it_is_old(
    start, engine, bases, base, monkeypatch
):
    engine.api.create_container(base, "true", labels=[confinement.LABEL])
    start()
    assert len(bases.containers(base)) == 1
    # Under another label, so that no other test's young container looks old.
    engine.api.remove_container(bases.containers(base)[0]["Id"])
    engine.api.create_container(base, "true", labels=[base])
    monkeypatch.setattr(container, "LABEL", base)
    monkeypatch.setattr(container, "_ABANDONED_SECONDS", -1)
    start()
    assert bases.containers(base) == []
