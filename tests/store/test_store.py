"""When an install is reused, and what survives races, kills and damage."""

import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import file_sha256
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.execute.supervisor import Cancelled
from tests.store.machine import output_of, recipe

PATIENCE = 120
INSTALL = """
import pathlib, sys
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.base.progress import Progress
from crossproof.store.store import Store
store = Store(pathlib.Path(sys.argv[1]), LocalExecutor(), Progress())
print(store.ensure("kit", Recipe.model_validate_json(sys.argv[2])).digest)
"""


def start_install(machine, what):
    argv = [sys.executable, "-c", INSTALL, str(machine.home), what.model_dump_json()]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)


def test_an_installed_recipe_starts_no_process(machine):
    first = machine.install()
    refusing = LocalExecutor()
    refusing.cancel()
    reworded = recipe(description="new", launchers={"run": {"command": ["${tool}"]}})
    assert machine.store(refusing).ensure("kit", reworded) == first


def test_a_recipe_with_no_sources_touches_nothing(machine):
    assert machine.store().ensure("native", Recipe(env={"A": "b"})).env == {"A": "b"}
    assert not machine.home.exists()


def test_the_digest_follows_the_content(machine, mirror, tmp_path):
    first = machine.install()
    retrimmed = machine.install(trim={"keep": "usr"})
    assert retrimmed.root != first.root
    assert retrimmed.digest != first.digest  # The link `bin` is gone.
    machine.home = tmp_path / "second"
    assert machine.install().digest == first.digest
    machine.home = tmp_path / "third"
    mirror.publish("tool", {"usr/bin/tool": "#!/bin/sh\n"})
    assert machine.install().digest != first.digest


def test_distributions_and_architectures_stay_apart(machine, monkeypatch):
    machine.install()
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "other"})
    machine.install()
    monkeypatch.setattr(platform, "machine", lambda: "other")
    machine.install()
    assert len(machine.installs) == 3


def test_processes_and_threads_download_once(machine, mirror):
    children = [start_install(machine, recipe()) for _ in range(3)]
    store = machine.store()
    with ThreadPoolExecutor(5) as pool:
        digests = set(pool.map(lambda _: store.ensure("kit", recipe()).digest, range(5)))
    digests |= {child.communicate(timeout=PATIENCE)[0].strip() for child in children}
    assert len(digests) == 1
    assert mirror.downloads == ["tool_1.deb"]


def test_recipes_install_side_by_side_on_one_update(machine, mirror):
    store = machine.store()
    with ThreadPoolExecutor(4) as pool:
        installations = list(pool.map(lambda name: store.ensure(name, recipe()), "abcd"))
    assert [output_of(each.paths["tool"]) for each in installations] == ["tool\n"] * 4
    assert mirror.asked.count("Release") == 1


def test_a_kill_while_downloading_leaves_nothing_finished(machine, mirror):
    mirror.stalling = True
    with start_install(machine, recipe()) as child:
        assert mirror.stalled.wait(PATIENCE)
        orphans = psutil.Process(child.pid).children(recursive=True)
        child.kill()
    try:
        assert machine.installs == []
        assert machine.litter
        mirror.stalling = False
        assert output_of(machine.install().paths["tool"]) == "tool\n"
        assert machine.litter == []
    finally:
        for orphan in reversed(orphans):
            with contextlib.suppress(psutil.NoSuchProcess):
                orphan.kill()


def test_a_kill_at_the_last_moment_is_swept_by_another_recipe(machine):
    with start_install(machine, recipe(checks={"run": ["sh", "-c", "kill -9 $PPID"]})) as child:
        assert child.wait(PATIENCE) == -9
    assert machine.installs == []
    assert machine.litter
    machine.store().ensure("unrelated", recipe())
    assert machine.litter == []


def test_cancelling_ends_a_download_and_a_wait_for_it(machine, mirror):
    mirror.stalling = True
    waiting = threading.Event()
    downloader, waiter = LocalExecutor(), LocalExecutor()
    with ThreadPoolExecutor(2) as pool:
        try:
            download = pool.submit(machine.store(downloader).ensure, "kit", recipe())
            assert mirror.stalled.wait(PATIENCE)
            machine.progress.note = lambda text: waiting.set()
            wait = pool.submit(machine.store(waiter).ensure, "kit", recipe())
            assert waiting.wait(PATIENCE)
            waiter.cancel()
            assert isinstance(wait.exception(PATIENCE), Cancelled)
            assert machine.litter, "The waiter swept a live install away."
        finally:
            waiter.cancel()
            downloader.cancel()
    assert isinstance(download.exception(), Cancelled)
    assert machine.installs == machine.litter == []


def change_keeping_size_and_time(file):
    before = file.stat()
    file.write_text(file.read_text().replace("tool", "fool"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        pytest.param("receipt.json", lambda file: file.write_text("{"), id="receipt"),
        pytest.param("prefix/usr/bin/tool", lambda file: file.write_text("{"), id="cut"),
        pytest.param("prefix/usr/bin/tool", Path.unlink, id="gone"),
        pytest.param("prefix/usr/bin/tool", lambda file: file.chmod(0o644), id="mode"),
        pytest.param("prefix/usr/bin/tool", change_keeping_size_and_time, id="content"),
    ],
)
def test_a_damaged_install_is_replaced(machine, file, damage):
    first = machine.install()
    time.sleep(0.02)  # A file's clock is coarse.
    damage(first.root / file)
    assert machine.install() == first
    assert output_of(first.paths["tool"]) == "tool\n"
    assert "kit is damaged; installing it again" in machine.progress.notes


def test_a_copied_store_is_hashed_once_and_kept(machine, tmp_path, monkeypatch):
    first = machine.install()
    time.sleep(0.02)
    machine.home = shutil.copytree(machine.home, tmp_path / "restored", symlinks=True)
    monkeypatch.setenv("CROSSPROOF_OFFLINE", "1")
    hashing = Mock(wraps=file_sha256)
    monkeypatch.setattr("crossproof.store.receipt.file_sha256", hashing)
    assert (machine.install().digest, hashing.called) == (first.digest, True)
    hashing.reset_mock()
    assert (machine.install().digest, hashing.called) == (first.digest, False)


def test_a_copy_that_lost_its_modes_and_times_is_replaced(machine, tmp_path):
    """As one does that travels as a zip."""
    machine.install()
    copy = tmp_path / "unzipped"
    machine.home = shutil.copytree(machine.home, copy, symlinks=True, copy_function=shutil.copyfile)
    (machine.installs[0] / "receipt.json").touch()
    assert output_of(machine.install().paths["tool"]) == "tool\n"


def test_opens_a_store_of_format_1_and_leaves_a_later_one_alone(machine):
    """The folder's name and the receipt are spelt out: changing either orphans users' stores."""
    root = machine.store().ensure("kit", Recipe()).root.with_name("kit-f599f0e18141")
    root.mkdir(parents=True)
    (root / "tool").write_text("abc")
    receipt = {
        "format": 1,
        "digest": "e5a4ef289d124e9409b3da761a40a35f0464685b6657dab1df627bbc2488258a",
        "packages": [{"name": "tool", "version": "1", "sha256": "1" * 64}],
        "paths": {"tool": "tool"},
        "sizes": {"tool": 3},
        "added": "later",
    }
    (root / "receipt.json").write_text(json.dumps(receipt))
    assert machine.install().paths == {"tool": str(root / "tool")}
    (root / "receipt.json").write_text('{"format": 2}')
    with pytest.raises(EnvironmentFailure, match="later release"):
        machine.install()
    assert (root / "tool").exists()


@pytest.mark.parametrize(("home", "message"), [("file/x", "Not a directory"), ("a:b", "hold ':'")])
def test_explains_an_unusable_home(machine, tmp_path, home, message):
    (tmp_path / "file").touch()
    machine.home = tmp_path / home
    with pytest.raises(EnvironmentFailure, match=f"(?s){message}.*CROSSPROOF_HOME"):
        machine.install()
