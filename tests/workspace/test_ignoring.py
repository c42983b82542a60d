"""An output folder hides itself from git, and never hides the user's files."""

import subprocess

import pytest

from crossproof.base.progress import Progress
from crossproof.workspace.output.directory import OutputDirectory


@pytest.fixture
def seen_after_a_run(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)

    def run():
        output = OutputDirectory(tmp_path / "out", Progress())
        with output.held():
            output.empty("logs")
            output.new_log("case", b"said")
            output.write("bundles/chip.tar.gz", b"bundle")
        listing = ["git", "ls-files", "--others", "--exclude-standard"]
        return subprocess.check_output(listing, cwd=tmp_path, text=True).split()

    return run


@pytest.mark.parametrize("name", ["notes.txt", "bundles/mine.tar.gz", "logs/a.txt", "cases/a.txt"])
def test_the_folder_is_ignored_until_it_holds_a_file_of_the_users(seen_after_a_run, tmp_path, name):
    assert seen_after_a_run() == seen_after_a_run() == []
    (tmp_path / "out" / name).parent.mkdir(exist_ok=True)
    (tmp_path / "out" / name).write_text("mine")
    assert f"out/{name}" in seen_after_a_run()


@pytest.mark.parametrize("names", [[".gitignore"], [".gitignore", "notes.txt"]])
def test_the_users_own_ignore_file_stays(seen_after_a_run, tmp_path, names):
    (tmp_path / "out").mkdir()
    for name in names:
        (tmp_path / "out" / name).write_text("mine")
    assert "out/.gitignore" in seen_after_a_run()
    assert (tmp_path / "out/.gitignore").read_text() == "mine"
