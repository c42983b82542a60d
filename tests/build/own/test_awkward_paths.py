"""A build in a folder with an odd name works, or says which folder to change."""

from types import SimpleNamespace

import pytest

from crossproof.base.errors import UsageError
from crossproof.build.own.awkward_paths import check_for_cmake
from tests.build.own.engines import ENGINE, project
from tests.support import crossproof

RUNNERS = {"ours": {"cmake": {"folder": ".", "target": "engine"}, "include_dirs": ["include"]}}
FILES = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(engine e.c)",
    "e.c": f'#include "answer.h"\n{ENGINE}',
    "include/answer.h": "#define ANSWER 42\n",
}


def run_in(folder, *arguments, runners=RUNNERS):
    folder.mkdir()
    return crossproof(project(folder, runners, FILES), "test", *arguments)


@pytest.mark.slow
def test_what_cmake_can_take_works(tmp_path):
    run = run_in(tmp_path / "a '#&($x) $=%,:[1] é")
    assert run.statuses() == {"pass"}, run.text


@pytest.mark.slow
def test_the_remedy_works_and_nothing_is_written_outside_the_output_folder(tmp_path):
    refused = run_in(tmp_path / 'a"b', "--out", tmp_path / "c;d")
    assert refused.status == 2
    assert f"';' in the path of the output folder, '{tmp_path}/c;d'" in refused.text
    assert sorted(path.name for path in tmp_path.iterdir()) == ['a"b', "c;d"]
    assert crossproof(tmp_path / 'a"b', "test", "--out", tmp_path / "out").statuses() == {"pass"}


def test_a_failed_command_gets_a_hint(tmp_path):
    command = {"folder": ".", "run": ["sh", "-c", "$CC $CFLAGS -c e.c"], "makes": "e.o"}
    result = run_in(tmp_path / "a#b", runners={"ours": {"command": command}}).one()
    assert f"has '#', in '{tmp_path}/a#b'" in result["message"]


@pytest.mark.parametrize(
    ("place", "remedy", "marks"),
    [
        ("sources", "Rename", [";", "\\", "|", "\n", "$(", "$<"]),
        ("output folder", "--out", [";", '"', "${", "<", ">", "[", "]"]),
        ("store", "CROSSPROOF_HOME", [";", '"', ":", "$", "["]),
    ],
)
def test_refusals_name_the_character_and_the_folder(tmp_path, monkeypatch, place, remedy, marks):
    for mark in marks:
        paths = dict.fromkeys(("sources", "output folder", "store"), tmp_path)
        paths[place] = tmp_path / f"a{mark}b" / "inner"
        monkeypatch.setenv("CROSSPROOF_HOME", str(paths["store"]))
        runner = SimpleNamespace(
            name="ours",
            named_folder=paths["sources"],
            tools=SimpleNamespace(cwd=tmp_path),
        )
        with pytest.raises(UsageError) as caught:
            check_for_cmake(runner, paths["output folder"])
        for words in (repr(mark), f"{place}, {str(paths[place].parent)!r}", remedy):
            assert words in str(caught.value)
