import os

import pytest

from crossproof.base.redaction.secrets import Secrets
from crossproof.base.roots import Roots
from crossproof.build.declared_inputs import files_read
from crossproof.config.launcher import Launcher
from crossproof.config.project import Make
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.execute.step import Step
from crossproof.run.emulator import Emulator
from crossproof.store.installation import Installation
from crossproof.workspace.cache.entries import Entries, Entry
from crossproof.workspace.cache.executor import CachingExecutor
from crossproof.workspace.cache.memo import Cache


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "in").write_text("one")

    def run(script="cp in out", **changes):
        executor = CachingExecutor(LocalExecutor(), Cache(tmp_path / "cache", 1 << 20))
        files = {"inputs": [tmp_path / "in"], "outputs": [tmp_path / "out"]}
        return executor.run(Step(["sh", "-c", script], tmp_path, **files | changes))

    return run


def test_a_hit_brings_back_the_files_and_the_text(copy, tmp_path):
    copy("cp in out; echo said")
    (tmp_path / "out").unlink()
    again = copy("cp in out; echo said")
    assert (again.cached, again.output, (tmp_path / "out").read_text()) == (True, "said\n", "one")


def test_an_edit_that_keeps_the_size_and_the_time_is_a_miss(copy, tmp_path):
    copy()
    before = (tmp_path / "in").stat()
    (tmp_path / "in").write_text("two")
    os.utime(tmp_path / "in", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (copy().cached, (tmp_path / "out").read_text()) == (False, "two")


def test_the_environment_and_the_toolchain_count(copy, tmp_path):
    copy(tools={tmp_path: "a"})
    assert copy(tools={tmp_path: "a"}).cached
    assert not copy(tools={tmp_path: "b"}).cached
    assert not copy(tools={tmp_path: "a"}, env={"X": "1"}).cached


@pytest.mark.parametrize(
    "step",
    [{"script": "cp in out; false"}, {"inputs": None}, {"tools": {"/tools": ""}}],
)
def test_what_always_runs(copy, step):
    assert [copy(**step).cached for _ in range(2)] == [False, False]


def test_an_input_edited_during_the_step_is_not_trusted(copy, tmp_path):
    script = "sleep 0.05; echo two > in; cp in out"
    copy(script)
    (tmp_path / "in").write_text("one")
    assert not copy(script).cached


@pytest.mark.parametrize("damage", [lambda data: data[:-1] + b"X", lambda data: data[:70]])
def test_a_damaged_entry_is_a_miss_and_is_mended(copy, tmp_path, damage):
    copy()
    (entry,) = (tmp_path / "cache").glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [copy().cached, copy().cached, (tmp_path / "out").read_text()] == [False, True, "one"]


def test_a_changed_header_is_named_without_a_value_from_the_environment(
    tmp_path, monkeypatch, caplog
):
    header = tmp_path / "sdk-Zq8x3LmN" / "a.h"
    monkeypatch.setenv("SDK", str(header.parent))
    monkeypatch.chdir(tmp_path)
    secrets, cache = Secrets(), Cache(tmp_path / "cache", 1 << 20)
    header.parent.mkdir()
    secrets.learn(Make(run=["${env.SDK}"]))
    key = cache.key("work", None, (), Roots(((".", tmp_path),), secrets))
    cache.save(key, [], discovered=[str(header)])
    header.touch()
    with caplog.at_level("DEBUG", "crossproof"):
        assert cache.restore(key, []) is None
    assert caplog.messages == ["not cached: work: ${env.SDK}/a.h has changed"]


def test_the_least_recently_used_go_first(tmp_path):
    entries = Entries(tmp_path, max_bytes=2500)
    for age, key in enumerate(["aa", "bb", "cc"]):
        entries.put(key, Entry(None, [bytes(1000)]))
        os.utime(tmp_path / key / key, (age, age))
    entries.get("aa")
    entries.trim()
    assert [entries.get(key) is not None for key in ("aa", "bb", "cc")] == [True, False, True]


@pytest.mark.parametrize(
    "flag",
    ["@more.txt", "-specs=my.specs", "-L/opt/lib", "-Wl,-T,a.ld", "-fprofile-use", "-march=native"],
)
def test_a_flag_that_may_read_a_file_makes_the_inputs_unknown(flag):
    assert files_read(["-O2", "-DX=/y", "-Wl,--gc-sections,-z,now"], []) == []
    assert files_read(["-O2", flag], []) is None


@pytest.mark.parametrize(
    ("word", "known"), [("${data}/bios", True), ("file=/dev/null", True), ("file=/my/x.so", False)]
)
def test_a_launcher_that_names_a_file_elsewhere_is_not_cached(tmp_path, word, known):
    installation = Installation("qemu", tmp_path, {"emulator": "qemu"}, {}, (), "digest")
    emulator = Emulator(Launcher(command=("${emulator}", word)), {}, installation, Recipe(), True)
    assert emulator.is_all_in_the_store is known
