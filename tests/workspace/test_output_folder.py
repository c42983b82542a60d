"""crossproof removes or replaces only what it wrote."""

import json
import os
import shutil
import subprocess
import time

import pytest

from crossproof.workspace.output.layout import MARKER
from tests.frontends.pte.pte_files import model
from tests.support import COMMAND, SHARED, c_model, in_process, needs_shared, write_project

pytestmark = pytest.mark.slow
RIGHT = "void kernel(const int *x, int *y) { *y = *x; }"
SPINS = "void kernel(const int *x, int *y) { while (sizeof(void *) == 4) {} *y = *x; }"
OUT = "build/crossproof"
BUNDLE, IMAGE = "bundles/thumbv6m.tar.gz", "images/thumbv6m/c/k.elf"
REPORTS = ["results.json", "junit.xml", "report.html"]
ADDED = [
    ".lock",
    ".old-work/mine",
    ".results.json.partial",
    ".junit.xml.partial",
    "bundles/.thumbv6m.tar.gz.partial",
    "bundles/mine.tar.gz",
    "logs/mine.log",
    "logs/more/mine.log",
    "images/thumbv6m/notes.txt",
    "images/thumbv6m/c/mine.elf",
    "work/notes.txt",
    "work/generated/notes.txt",
    "work/objects/thumbv6m/mine.o",
    os.fsdecode(b"work/mine/\xff"),
]


def new_project(folder):
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [c_model("k.c", waive=[])]}
    return write_project(folder, config, {"k.c": RIGHT})


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = new_project(tmp_path_factory.mktemp("tested"))
    assert in_process(folder, "test").status == 0
    return folder


@pytest.fixture
def project(tested, tmp_path):
    """With the output folder of a run that passed."""
    return shutil.copytree(tested, tmp_path / "project", symlinks=True)


@pytest.fixture
def out(project):
    return project / OUT


def add(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def lost(folder, names):
    paths = {name: folder / name for name in names}
    return [
        name
        for name, path in paths.items()
        if not (path.is_file() and path.read_bytes() == b"mine")
    ]


def snapshot(folder):
    return {
        path: path.is_file() and (path.read_bytes(), path.lstat().st_mtime_ns)
        for path in folder.rglob("*")
    }


def unlisted(out):
    """What the folders' markers take for someone else's."""
    return {
        f"{marker.parent.name}/{name}"
        for marker in out.glob(f"*/{MARKER}")
        for name in json.loads(marker.read_text())["others"]
    }


def without_lists(out):
    """As the first release leaves a folder: each marker is empty, and older than the files."""
    (out / MARKER).unlink()
    for marker in out.glob(f"*/{MARKER}"):
        marker.write_text("")
        os.utime(marker, (1e9, 1e9))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, ["test"]) for name in (*REPORTS, "results.json.previous", BUNDLE)),
        *((f"{name}/mine", ["test"]) for name in ("work", "logs", "images", "results.json")),
        ("logs", ["build"]),
        ("bundles", ["package"]),
        (BUNDLE, ["package"]),
        ("junit.xml", ["replay", OUT]),
        ("cases/mine", ["replay", OUT, "--print-command"]),
        *((name, ["report", OUT]) for name in (*REPORTS, "logs/mine")),
    ],
)
def test_a_users_file_in_the_way_is_named_and_nothing_is_touched(project, name, command):
    add(project, [name])
    before = snapshot(project)
    run = in_process(project, *command, "--out", ".")
    assert (run.status, f"error: {name.removesuffix('/mine')} " in run.stderr) == (2, True), (
        run.text
    )
    assert "choose another --out" in run.stderr
    assert snapshot(project) == before


@pytest.mark.parametrize("name", [*REPORTS, BUNDLE, IMAGE, "work/generated/c/k/engine.c"])
def test_an_edited_file_is_not_replaced(project, out, name):
    content = (out / name).read_bytes()
    (out / name).write_bytes(content[:-1] + b" ")
    before = snapshot(project)
    run = in_process(project, "test")
    assert (run.status, f"{OUT}/{name} has changed" in run.stderr) == (2, True), run.text
    assert snapshot(project) == before


def test_an_edited_file_stays_the_users_through_other_runs(project, out):
    (log,) = out.glob("logs/*.log")
    add(out, [log, IMAGE])
    for _ in range(2):
        run = in_process(project, "replay", OUT)
        assert (run.status, run.log(run.one()).startswith("$ ")) == (0, True), run.text
    assert len(list(out.glob("logs/*.log"))) == 2
    assert "has changed" in in_process(project, "build").stderr
    assert lost(out, [log, IMAGE]) == []
    (out / IMAGE).unlink()
    assert in_process(project, "build").status == 0


def test_added_files_outlast_every_command_and_crossproofs_own_do_not(project, out):
    add(out, ADDED)
    (project / "k.c").rename(project / "j.c")
    write_project(project, (project / "crossproof.yaml").read_text().replace("k.c", "j.c"))
    for command in (["test"], ["build"], ["package"], ["replay", f"{OUT}/{BUNDLE}"]):
        run = in_process(project, *command)
        assert (run.status, lost(out, ADDED)) == (0, []), run.text
    shutil.copytree(out, project / "shard")
    assert (in_process(project, "report", "shard").status, lost(out, ADDED)) == (0, [])
    assert unlisted(out) == {name for name in ADDED if name.startswith(("logs", "images", "work"))}
    assert [*out.rglob("k.elf"), *out.rglob("k"), *out.glob("logs/*.k.*")] == []


def test_what_is_added_to_a_staged_case_stays(project, out):
    command = ["replay", OUT, "--print-command"]
    in_process(project, *command)
    (case,) = out.glob("cases/thumbv6m-*")
    add(case, ["gdbinit"])
    assert f"{case} " in in_process(project, *command).stdout
    add(case, ["inputs.bin"])
    assert f"{case}-2 " in in_process(project, *command).stdout
    assert lost(case, ["gdbinit", "inputs.bin"]) == []


@pytest.mark.parametrize(
    "name", ["results.json", BUNDLE, IMAGE, "images/thumbv6m", "work/objects", "work/generated/c"]
)
def test_nothing_is_written_through_a_link_or_in_its_place(project, out, name):
    (out / name).rename(project / "elsewhere")
    (out / name).symlink_to(project / "elsewhere")
    before = snapshot(project)
    run = in_process(project, "test")
    assert (run.status, f"{OUT}/{name} " in run.stderr) == (2, True), run.text
    assert (snapshot(project), (out / name).is_symlink()) == (before, True)


def test_a_whole_folder_may_be_a_link_and_a_link_in_one_is_not_followed(project, out):
    (out / "work").rename(project / "fast")
    (out / "work").symlink_to(project / "fast")
    add(project, ["data/0123456789ab.log"])
    (out / "logs/data").symlink_to(project / "data")
    assert in_process(project, "test").status == 0
    assert lost(out, ["logs/data/0123456789ab.log"]) == []
    assert (out / "work").is_symlink()


@pytest.mark.parametrize(
    "command",
    [["test", "--target", "thumbv7"], ["replay", "a.tar.gz", "--config", "none.yaml"]],
    ids=["test", "replay"],
)
def test_a_refused_run_removes_only_its_own_old_pass(project, out, command):
    add(project, [*REPORTS, BUNDLE])
    before = snapshot(project)
    assert in_process(project, *command, "--out", ".").status == 2
    assert snapshot(project) == before
    results = (out / "results.json").read_bytes()
    for _ in range(2):
        assert in_process(project, *command).status == 2
    assert not any((out / name).exists() for name in REPORTS)
    assert (out / "results.json.previous").read_bytes() == results


def test_a_copy_of_a_runs_results_is_the_users(project, out):
    shutil.copy(out / "results.json", project)
    run = in_process(project, "test", "--out", ".", "--baseline", "results.json")
    assert (run.status, "error: results.json is not" in run.stderr) == (2, True), run.text


def test_a_download_is_reported_on_in_place_unless_that_would_lose_something(project, out):
    download = project / "download"
    shutil.copytree(out, download, ignore=shutil.ignore_patterns(".*", "work", "images"))
    run = in_process(project, "report", "download", "--out", "download")
    assert (run.status, run.log(run.one()).startswith("$ ")) == (0, True), run.text
    noted = json.dumps(json.loads((download / "results.json").read_text()) | {"note": "mine"})
    (download / "results.json").write_text(noted)
    assert in_process(project, "report", "download", "--out", "download").status == 2
    assert (download / "results.json").read_text() == noted


def test_a_bundle_in_the_output_folder_outlasts_its_replay(project, out):
    for folder in ("work", "logs", "."):
        bundle = shutil.copy(out / BUNDLE, out / folder / "thumbv6m.tar.gz")
        assert in_process(project, "replay", bundle).status == 0
        assert bundle.read_bytes() == (out / BUNDLE).read_bytes()


def test_a_copy_that_lost_its_times_is_still_crossproofs(project, out):
    add(out, ADDED)
    moved = shutil.copytree(out, project / "moved", copy_function=shutil.copy)
    run = in_process(project, "test", "--out", "moved")
    assert (run.status, lost(moved, ADDED), [*moved.glob("kept-*")]) == (0, [], []), run.text


def test_a_folder_from_before_the_lists_is_taken_over(project, out):
    without_lists(out)
    shutil.copy2(out / IMAGE, out / "images/thumbv6m/c/before.elf")
    (log,) = out.glob("logs/*.log")
    add(out, [*ADDED, log, "work/generated/c/k/engine.c"])
    for _ in range(2):
        run = in_process(project, "test")
        assert (run.status, lost(out, [*ADDED, log])) == (0, []), run.text
    (kept,) = out.glob("kept-*")
    assert [path.name for path in kept.rglob("*.*")] == ["engine.c"]
    assert lost(kept, ["generated/c/k/engine.c"]) == []
    assert (out / "images/thumbv6m/c/before.elf").exists()


@pytest.mark.parametrize("name", [*REPORTS, BUNDLE])
def test_without_a_list_a_file_is_judged_by_its_content(project, out, name):
    without_lists(out)
    with (out / name).open("a") as file:
        file.write("\n ")
    before = snapshot(project)
    run = in_process(project, "test")
    assert (run.status, name in run.stderr, snapshot(project)) == (2, True, before)


@needs_shared
def test_the_first_releases_results_and_bundles_are_recognised(project, out):
    without_lists(out)
    shutil.copy(SHARED / "released/2d7da09/results.json", out)
    shutil.copy(SHARED / "released/2d7da09/thumbv6m.tar.gz", out / BUNDLE)
    run = in_process(project, "test")
    assert run.status == 0, run.text


def test_a_killed_run_neither_stops_the_next_nor_costs_the_user_a_file(project, out):
    add(out, ["images/thumbv6m/c/libmine.so"])
    (project / "k.c").write_text(SPINS)
    command = [*COMMAND, "test", "--timeout", "600"]
    with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Running (1 case)"))
        while not any(out.glob("work/case-*/runner.elf")):
            time.sleep(0.01)
        process.kill()
    assert not (out / "results.json").exists()
    add(out, ADDED)
    (project / "k.c").write_text(RIGHT)
    run = in_process(project, "test")
    mine = [*ADDED, "images/thumbv6m/c/libmine.so"]
    assert (run.status, lost(out, mine)) == (0, []), run.text
    assert [*out.glob("kept-*"), *out.glob("work/case-*")] == []


def test_two_runs_at_once_take_turns(tmp_path):
    new_project(tmp_path)
    runs = [subprocess.Popen([*COMMAND, "test"], cwd=tmp_path) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert unlisted(tmp_path / OUT) == set()


def test_starting_a_build_afresh_spares_the_users_files(tmp_path):
    def run(version):
        script = f"$CC $CFLAGS -c e.c -o $0/e.o && touch $0/{version}.stamp"
        command = {"folder": ".", "run": ["sh", "-c", script, "${build}"], "makes": ["e.o"]}
        runner = {"extends": "c", "command": command}
        config = {
            "targets": ["thumbv6m"],
            "models": [c_model("k.c", runner="mine")],
            "define": {"runners": {"mine": runner}},
        }
        return in_process(write_project(tmp_path, config, {"k.c": RIGHT, "e.c": "int e;"}), "build")

    first = run("one")
    assert first.status == 0, first.text
    (build,) = first.out.glob("builds/thumbv6m/*/mine/build")
    add(build, ["notes.txt"])
    assert run("two").status == 0
    assert sorted(path.name for path in build.iterdir()) == ["e.o", "notes.txt", "two.stamp"]
    add(build, ["two.stamp"])
    third = run("three")
    assert (third.status, "two.stamp has changed" in third.stdout) == (2, True), third.text
    assert lost(build, ["notes.txt", "two.stamp"]) == []


def test_a_pte_model_and_another_in_its_place(tmp_path):
    run = in_process(tmp_path, "test", model("mlp"), "--target=thumbv6m", "--inputs=ones")
    assert (run.status, unlisted(run.out)) == (0, set()), run.text
    assert any(run.out.glob("work/twins/images/*/*/*.elf"))  # Built on the side, for its layers.
    command = ["replay", OUT, "--model", model("mlp")]
    in_process(tmp_path, *command)
    saved = run.out / "outputs/thumbv6m.npz"
    copy = shutil.copy(saved, saved.with_name("copy.npz"))
    assert "The outputs are in" in in_process(tmp_path, *command).stdout
    add(run.out, [saved])
    assert "thumbv6m.npz has changed" in in_process(tmp_path, *command).stderr
    assert (copy.exists(), lost(run.out, [saved])) == (True, [])


def test_a_wrong_baseline_leaves_no_earlier_merge(project):
    assert in_process(project, "report", OUT, "--out", "merged").status == 0
    run = in_process(project, "report", OUT, "--out", "merged", "--baseline", "absent")
    assert (run.status, (run.out / "results.json").exists()) == (2, False)


def test_a_glob_passes_over_what_the_last_run_generated(project):
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [c_model("**/*.c")]}
    run = in_process(write_project(project, config), "test")
    assert (run.status, run.one()["model"]) == (0, "k.c"), run.text
