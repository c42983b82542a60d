"""Whatever happens to the machine, there is no false pass, no hang and no lost result."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from crossproof.base import locations
from tests.pipeline.mishaps import CONFIG, FILES, RIGHT_VERDICTS, verdicts, with_emulators
from tests.support import COMMAND, Run, c_model, crossproof, tensor, write_project

pytestmark = pytest.mark.slow
REPORTS = ("results.json", "junit.xml", "report.html")
KILLED_BEFORE_RENAME = """
import os, sys, crossproof
def kill(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == sys.argv[1]:
        os.kill(os.getpid(), 9)
sys.addaudithook(kill)
crossproof.main(["test"])
"""


def start(folder, *arguments, **settings):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, "test", *arguments], cwd=folder, **pipes, **settings)


@pytest.mark.parametrize(
    "stage", ["Preparing", "Compiling", "Linking", "Running references", "Packaging", "Running (2"]
)
def test_a_run_killed_in_any_stage_is_followed_by_a_right_one(tmp_path, stage):
    # The comment makes the sources new to the cache.
    write_project(tmp_path, CONFIG, {n: f"{text} // {tmp_path}" for n, text in FILES.items()})
    with start(tmp_path) as process:
        next(line for line in process.stderr if line.startswith(stage))
        process.kill()
    assert verdicts(crossproof(tmp_path, "test")) == RIGHT_VERDICTS


@pytest.mark.parametrize("file", ["thumbv6m.tar.gz", *REPORTS])
def test_a_run_killed_as_it_writes_leaves_no_old_pass(tmp_path, file):
    write_project(tmp_path, CONFIG, dict.fromkeys(FILES, FILES["right.c"]))
    green = crossproof(tmp_path, "test")
    assert green.status == 0
    old = {name: (green.out / name).read_bytes() for name in (*REPORTS, "bundles/thumbv6m.tar.gz")}
    write_project(tmp_path, CONFIG, FILES)
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_RENAME, file], cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    for name, content in old.items():
        assert not (green.out / name).exists() or (green.out / name).read_bytes() != content
    assert verdicts(crossproof(tmp_path, "test")) == RIGHT_VERDICTS
    assert not list(green.out.rglob("*.partial"))


def test_two_runs_at_once_in_one_project_take_turns(tmp_path):
    write_project(tmp_path, CONFIG, FILES)
    with start(tmp_path, "right.c") as first, start(tmp_path, "wrong.c") as second:
        said = [each.communicate()[1] for each in (first, second)]
    assert (first.returncode, second.returncode) == (0, 1), said


@pytest.fixture
def empty_cache(tmp_path):
    """The environment for a home of its own, with the usual toolchains."""
    home = tmp_path / "home"
    home.mkdir()
    (locations.home() / "toolchains").mkdir(parents=True, exist_ok=True)
    (home / "toolchains").symlink_to(locations.home() / "toolchains")
    return os.environ | {"CROSSPROOF_HOME": str(home)}


def test_two_runs_fill_one_cache_at_once_and_damage_to_it_changes_nothing(tmp_path, empty_cache):
    write_project(tmp_path, CONFIG, FILES)
    runs = {out: start(tmp_path, "--out", out, env=empty_cache) for out in ("one", "two")}
    for out, process in runs.items():
        said = process.communicate()[1]
        assert verdicts(Run(process.returncode, "", said, tmp_path / out)) == RIGHT_VERDICTS

    entries = sorted(path for path in (tmp_path / "home/cache").rglob("*") if path.is_file())
    contents = [path.read_bytes() for path in entries]
    for number, (path, own) in enumerate(zip(entries, contents, strict=True)):
        flipped = own[:-1] + bytes([own[-1] ^ 1])
        damaged = [flipped, own[: len(own) // 2], b"", bytes(len(own)), contents[number - 1]]
        path.write_bytes(damaged[number % len(damaged)])
    for cached in (False, True):
        run = crossproof(tmp_path, "test", env=empty_cache)
        assert (verdicts(run), run.one(name="right")["cached"]) == (RIGHT_VERDICTS, cached)


def on_a_small_disk(folder, disk, kib, *arguments, env=None):
    """`crossproof test`, with a file system of that size on `disk` that only it can see."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f'mount -t tmpfs -o size={kib}k none "$0"'
    disk.mkdir(exist_ok=True)
    if subprocess.run([*private, mount, disk], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system in a namespace")
    command = [*private, f'{mount} && exec "$@"', disk, *COMMAND, "test", *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, folder / "build/crossproof")


def test_a_disk_that_fills_at_any_point_says_so_and_spoils_no_later_run(tmp_path):
    """The output is large, so that the disk also fills while the emulator writes it."""
    source = f"""// {tmp_path}
        void kernel(const int *x, int *y) {{ for (int i = 0; i < 1 << 18; i++) y[i] = *x + i; }}"""
    model = c_model("large.c", outputs=[tensor("int32", 1 << 18)])
    write_project(tmp_path, CONFIG | {"models": model}, {"large.c": source})
    for kib in (8, 100, 400, *range(1000, 20_000, 700)):
        run = on_a_small_disk(tmp_path, tmp_path / "build", kib)
        if run.status == 0:
            break
        assert (run.status, "space" in run.text) == (3, True), f"{kib} KiB\n{run.text}"
    assert (run.status, kib > 1000) == (0, True)
    assert verdicts(crossproof(tmp_path, "test")) == (0, ["pass"])


def test_a_full_disk_under_the_cache_changes_nothing(tmp_path, empty_cache):
    write_project(tmp_path, CONFIG, FILES)
    run = on_a_small_disk(tmp_path, tmp_path / "home/cache", 40, env=empty_cache)
    assert verdicts(run) == RIGHT_VERDICTS


def test_a_disk_that_takes_no_large_file_is_a_failure_of_the_environment(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    crossproof(write_project(tmp_path, CONFIG, FILES), "test", "right.c")
    with start(tmp_path, "right.c", preexec_fn=limit) as process:
        said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said) == (3, False), said


@pytest.fixture(scope="module")
def broken_emulators(tmp_path_factory):
    commands = {
        "missing": ["no-such-emulator"],
        "silent": ["true"],
        "boastful": ["echo", "PASS: Model executed successfully"],
        "exits-126": ["sh", "-c", "exit 126"],
        "floods": ["yes"],
        "echoes-the-prefill": ["cp", "prefill.bin", "outputs.bin"],
        "cuts-its-result": ["sh", "-c", "head -c -4 prefill.bin > outputs.bin"],
        "garbles-its-result": ["sh", "-c", "echo PASS > outputs.bin"],
        "crashes": ["sh", "-c", "kill -s SEGV $$$$"],
        "is-killed": ["sh", "-c", "cp prefill.bin outputs.bin; kill -s KILL $$$$"],
        "sleeps": ["sleep", "600"],
    }
    config = with_emulators(**commands) | {"timeout": 1}
    folder = write_project(tmp_path_factory.mktemp("emulators"), config, FILES)
    return crossproof(folder, "test", "right.c")


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("missing", "error", "environment"),
        ("silent", "error", "environment"),
        ("boastful", "error", "environment"),
        ("exits-126", "error", "environment"),
        ("floods", "error", None),
        ("echoes-the-prefill", "mismatch", None),
        ("cuts-its-result", "error", None),
        ("garbles-its-result", "error", None),
        ("crashes", "error", "environment"),
        ("is-killed", "error", "environment"),
        ("sleeps", "timeout", None),
    ],
)
def test_a_broken_emulator_never_passes(broken_emulators, target, status, cause):
    result = broken_emulators.one(target=target)
    assert (result["status"], result["cause"]) == (status, cause), result["message"]
    assert broken_emulators.status == 3


def test_a_reference_that_breaks_on_one_model_fails_that_model_alone(tmp_path):
    script = """
        import os, pathlib, shutil, sys, json
        for folder in map(pathlib.Path, sys.argv[1:]):
            job = json.loads((folder / "job.json").read_text())
            name = job["settings"]["name"]
            for given, wanted in zip(job["inputs"], job["outputs"]):
                shutil.copy(folder / given, folder / wanted)
            if name == "aborts":
                os.abort()
            if name == "leaves":
                sys.exit(0)
            while name == "floods":
                print("warning" * 1000)
            if name == "cuts":
                os.truncate(folder / wanted, 20)
            if name == "forgets":
                os.remove(folder / wanted)
            answer = "{" if name == "garbles" else '{"name": "identity"}'
            (folder / "answer.json").write_text(answer)
    """
    causes = {
        "aborts": "Aborted",
        "leaves": "status 0 with no answer",
        "floods": "printed more than",
        "cuts": "unreadable",
        "forgets": "unreadable",
        "garbles": "answer.json is not valid",
    }
    names = ["before", *causes, "after"]
    runner = {"extends": "c", "reference": [sys.executable, "${here}/identity.py"]}
    config = CONFIG | {
        "models": [c_model("right.c", name=name, runner="mine") for name in names],
        "define": {"runners": {"mine": runner}},
    }
    write_project(tmp_path, config, FILES | {"identity.py": script})
    run = crossproof(tmp_path, "test", "--jobs", "1")
    assert verdicts(run) == (1, ["pass", *["error"] * len(causes), "pass"])
    for name, cause in causes.items():
        assert cause in run.one(name=name)["message"]


def test_a_run_writes_nothing_in_the_project_when_out_is_elsewhere(tmp_path):
    project = write_project(tmp_path / "project", CONFIG, FILES)
    before = sorted(project.iterdir())
    project.chmod(0o555)
    run = crossproof(project, "test", "--out", tmp_path / "out")
    assert verdicts(run) == RIGHT_VERDICTS
    assert sorted(project.iterdir()) == before
