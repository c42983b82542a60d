"""What keeps a large build quick, and its failures plain."""

import io
import os
import re
import shlex
import subprocess
import sys
import time

import pytest
from rich.console import Console

from crossproof.build.link_line import unstripped
from crossproof.build.own.compiler_cache import LAUNCHER
from crossproof.execute.step import Filled
from crossproof.report import progress
from tests.build.own.engines import ENGINE, expecting, project
from tests.run.standalone.test_standalone import program
from tests.support import UNCHECKED, crossproof, install, write_project

BUILD = "build/crossproof/builds/thumbv6m/open/own/build"
FAULTS = ENGINE.replace("= ANSWER;", "= *(volatile int *)0x70000000;")
LINK = '$CC $CFLAGS $LDFLAGS engine.c -o "$CROSSPROOF_BUILD/own.elf" $LDLIBS'
CMAKE = """
    cmake_minimum_required(VERSION 3.20)
    project(own C)
    add_executable(own engine.c)
    target_link_options(own PRIVATE -s -Wl,--gc-sections,--strip-all)
"""


def script(text, makes="own.elf"):
    return {
        "command": {"folder": ".", "run": ["sh", "-ec", text.replace("$", "$$")], "makes": makes}
    }


def test_a_new_pattern_keeps_the_build_folder(tmp_path):
    def run(pattern):
        compile_once = LINK.replace("engine.c", "main.c") + '; echo x >> "$CROSSPROOF_BUILD/log.d"'
        runner = script(compile_once) | {"standalone": {"test_pattern": pattern, "min_tests": 1}}
        config = {"targets": "thumbv6m", "models": [{"path": "main.c", "runner": "own"}]}
        config["define"] = {"runners": {"own": runner}}
        write_project(tmp_path, config, {"main.c": program('puts("ok"); return 0;')})
        return crossproof(tmp_path, "test").one()["status"]

    assert (run("^ok"), run("^fine")) == ("pass", "error")
    assert (tmp_path / BUILD / "log.d").read_text() == "x\nx\n"


@pytest.mark.parametrize("kind", ["cmake", "command"])
def test_a_build_from_an_empty_folder_compiles_nothing_again(tmp_path, kind):
    runner = script('$CC $CFLAGS -c engine.c -o "$CROSSPROOF_BUILD/own.o"', "own.o")
    if kind == "cmake":
        runner = {"cmake": {"folder": ".", "target": "own"}}
    files = {"CMakeLists.txt": CMAKE, "engine.c": f"{ENGINE}// {tmp_path.name} {time.time()}"}
    folder, log = project(tmp_path, {"own": runner}, files), tmp_path / "statistics"
    wrapper = {"extends": "ccache", "env": {"CCACHE_STATSLOG": str(log)}}
    config = folder / "crossproof.yaml"
    config.write_text(f"{config.read_text()}  toolchains: {{ccache: {wrapper}}}\n")

    def results():
        assert crossproof(folder, "test").statuses() == {"pass"}
        subprocess.run(["rm", "-r", folder / "build"], check=True)
        return re.findall(r"engine\.c\n((?:\w+\n)+)", log.read_text())[-1].split()

    assert "cache_miss" in results()
    assert "direct_cache_hit" in results()


@pytest.mark.parametrize(
    ("flags", "runner"),
    [(["--no-cache"], {}), ([], {"defines": {"KEY": "${env.KEY}"}})],
    ids=["no-cache", "secret"],
)
def test_what_may_not_be_kept_goes_round_ccache(tmp_path, flags, runner):
    own = script(f'test -z "$CROSSPROOF_CCACHE"; {LINK}') | runner
    env = os.environ | {"KEY": "k3y0123456"}
    run = crossproof(project(tmp_path, {"own": own}), "test", *flags, env=env)
    assert run.statuses() == {"pass"}, run.text


def test_the_first_error_is_shown_at_once_and_stops_the_rest(tmp_path):
    files = {f"file{n}.c": f"int f{n}_{time.time_ns()};" for n in range(6)}
    files["broken.c"] = "int broken = missing;" + " " * 100_000  # The longest goes first.
    folder = project(tmp_path, {"own": {"sources": ["*.c"]}}, files)
    run = crossproof(folder, "test", "--jobs", "1")
    assert run.statuses() == {"build-error"}
    before_linking = run.stderr.partition("Linking")[0]
    assert "thumbv6m: It does not compile: broken.c:1:14: error:" in before_linking
    assert not list((run.out / "work" / "objects").rglob("*-file[0-9].o"))


def test_a_piped_log_hears_how_far_a_long_task_is(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    printed = io.StringIO()
    with progress.progress_for(Console(file=printed)).task("Compiling", 8, "file") as advance:
        advance(3)
        deadline = time.monotonic() + 60
        while "Compiling: 3 of 8 files after" not in printed.getvalue():
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_symbols_outlast_a_builds_own_flags(tmp_path):
    runners = {
        "cmake": {"cmake": {"folder": ".", "target": "own"}},
        "command": script(f"{LINK} -s -Xlinker --strip-all"),
        "sources": {"sources": ["engine.c"], "libraries": ["-Wl,--gc-sections,-s"]},
        "stripped": script(f'{LINK}; "${{CC%gcc}}strip" "$CROSSPROOF_BUILD/own.elf"'),
    }
    files = {"CMakeLists.txt": CMAKE, "engine.c": FAULTS}
    models = [expecting(tmp_path, 42, waive=UNCHECKED)]
    run = crossproof(project(tmp_path, runners, files, models=models), "test")
    for name in ("cmake", "command", "sources"):
        assert "engine.c:12 in crossproof_engine_run" in run.one(runner=name)["message"]
    headline, accessed, why = run.one(runner="stripped")["message"].splitlines()[:3]
    assert headline.startswith("Fault: bad address with the pc at 0x8")
    assert "0x70000000" in accessed and why.startswith("The image is stripped")


def test_both_ways_of_keeping_symbols_agree():
    given = ["-s", "a b.o", "-Wl,-S", "-Wl,-z,x,-s,--y", "-Xlinker", "-s", "-Xlinker", "-q", ""]
    kept = ["a b.o", "-Wl,-z,x,--y", "-Xlinker", "-q", ""]
    echo = [sys.executable, "-c", "import sys; print(sys.argv[1:])"]
    assert subprocess.check_output(["sh", LAUNCHER, *echo, *given], text=True) == f"{kept}\n"
    assert unstripped(given) == kept


@pytest.mark.parametrize("before", ["-Wl,", "-Wl,-s,"])
def test_keeping_symbols_does_not_show_a_value_from_the_environment(before):
    (word,) = unstripped([Filled.of(f"{before}--defsym=pin=42", f"{before}--defsym=pin=$PIN")])
    assert (word, word.shown) == ("-Wl,--defsym=pin=42", "-Wl,--defsym=pin=$PIN")


def test_flags_serve_a_build_elsewhere(tmp_path):
    files = {"CMakeLists.txt": CMAKE}
    runner = script('cp elsewhere/own "$CROSSPROOF_BUILD/own.elf"')
    folder = project(tmp_path, {"own": runner}, files)
    flags = crossproof(folder, "flags", "--target", "thumbv6m")
    assert flags.status == 0, flags.text
    cmake, ninja = (shlex.quote(install("cmake").paths[name]) for name in ("cmake", "ninja"))
    build = f"{cmake} -G Ninja -DCMAKE_MAKE_PROGRAM={ninja} -B elsewhere && {ninja} -C elsewhere"
    subprocess.run(["sh", "-ec", flags.stdout + build], cwd=folder, check=True)
    assert crossproof(folder, "test").statuses() == {"pass"}

    several = crossproof(folder, "flags", "--target", "thumbv6m,hifi4")
    assert several.status == 2 and "one target" in several.text
