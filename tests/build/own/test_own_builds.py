"""Commands and CMake projects: what they are handed, and how they fail."""

import json
import os
import shutil

import pytest

from tests.build.own.engines import ENGINE, expecting, project
from tests.support import c_model, crossproof, tensor, write_project

pytestmark = pytest.mark.slow
COMPILE = ["${cc}", "${cflags}", "-c", "engine.c", "-o", "${build}/engine.o"]
LINK = ["${cc}", "${cflags}", "${ldflags}", "engine.c", "${ldlibs}", "-o", "${build}/runner"]
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"


def command(run, makes="engine.o", **settings):
    return {"command": {"folder": ".", "run": run, "makes": makes}, **settings}


def shell(script, makes="engine.o", **settings):
    return command(["sh", "-c", script], makes, **settings)


def cmake(folder, target="engine", **settings):
    return {"cmake": {"folder": folder, "target": target}, **settings}


FILES = {
    "exe/CMakeLists.txt": CMAKE
    + """
include(CheckFunctionExists)
check_function_exists(memcpy HAVE_MEMCPY)
check_function_exists(fork HAVE_FORK)
if(NOT HAVE_MEMCPY OR HAVE_FORK OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL arm)
  message(FATAL_ERROR "The checks do not describe the target")
endif()
add_executable(engine ../engine.c)
""",
    "lib/CMakeLists.txt": CMAKE + "add_library(engine ../engine.c)",
    "broken.c": "int broken = ;",
}
ANSWER_FROM_VARIABLE = 'eval "$CC $CFLAGS" -DANSWER=$N -c engine.c -o "$CROSSPROOF_BUILD/engine.o"'
VERDICTS = {
    "object": (command(COMPILE), "pass", ""),
    "executable": (command(LINK, "runner"), "pass", ""),
    "cmake-executable": (cmake("exe"), "pass", ""),
    "cmake-fault": (
        cmake("lib", defines=["ANSWER=(__builtin_trap(), 0)"]),
        "fault",
        " engine.c:12",
    ),
    "other-define": (command(COMPILE, defines=["ANSWER=7"]), "mismatch", "differ"),
    "for-the-target": (
        shell(
            ANSWER_FROM_VARIABLE,
            variables={"N": "7"},
            targets={"cortex-m0/open": {"variables": {"N": "${env.WANTED}"}}},
        ),
        "pass",
        "",
    ),
    "no-secrets": (shell('echo "secret=$SECRET."; exit 4'), "build-error", "secret=."),
    "fails": (shell("echo no licence; exit 4"), "build-error", "status 4.\n  no licence"),
    "makes-nothing": (shell("true"), "build-error", "did not make ${build}/engine.o"),
    "bad-source": (command([*COMPILE[:3], "broken.c"]), "build-error", "broken.c:1"),
    "not-elf": (shell('echo > "$CROSSPROOF_BUILD/run"', "run"), "build-error", "not an ELF"),
    "outside": (shell("true", "../engine.o"), "error", "no file in ${build}"),
    "unset": (command(["${env.NOT_SET}"]), "error", "NOT_SET is not set"),
    "misspelt": (command(["${cflag}"]), "error", "Did you mean 'cflags'?"),
    "keeps-nothing": (command(COMPILE, keep=["ops"]), "error", "Cannot keep 'ops'"),
    "adds-to-executable": (command(LINK, "runner", sources=["engine.c"]), "error", "cannot be add"),
    "no-folder": (cmake("absent"), "error", "absent/CMakeLists.txt does not exist"),
    "no-target": (cmake("lib", "engin"), "build-error", "no target 'engin'. Its top folder has: e"),
    "licensed": (shell("exit 1", requires="licensed"), "skip", "only with a licensed toolchain"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    runners = {name: verdict[0] for name, verdict in VERDICTS.items()}
    folder = project(tmp_path_factory.mktemp("builds"), runners, FILES)
    return crossproof(folder, "test", env=os.environ | {"WANTED": "42", "SECRET": "hush"})


@pytest.mark.parametrize("name", VERDICTS)
def test_verdict(run, name):
    _, status, words = VERDICTS[name]
    result = run.one(runner=name)
    assert result["status"] == status, result["message"]
    assert words in result["message"]


def test_sizes_are_known_only_where_crossproof_links(run):
    assert run.one(runner="object")["metrics"]["flash"] > 0
    for name in ("executable", "cmake-executable"):
        metrics = run.one(runner=name)["metrics"]
        assert (metrics["flash"], metrics["ram"]) == (None, None)
        assert metrics["instructions"] > 0


def test_a_build_always_runs_and_nothing_stale_passes(tmp_path):
    runners = {"cmake": cmake("lib"), "script": command(["sh", "build.sh", *COMPILE])}
    folder = project(tmp_path, runners, FILES | {"build.sh": '"$@"'})
    assert crossproof(folder, "test").statuses() == {"pass"}

    build = folder / "build/crossproof/builds/thumbv6m/open/cmake/build"
    (compiler_check,) = build.glob("CMakeFiles/*/CMakeCCompiler.cmake")
    configured = compiler_check.stat().st_mtime_ns
    (build / "mine").touch()
    (folder / "engine.c").write_text(ENGINE.replace("42", "43"))
    (folder / "build.sh").write_text("true")
    run = crossproof(folder, "test")
    assert run.one(runner="cmake")["status"] == "mismatch"
    assert run.one(runner="script")["status"] == "build-error"
    assert compiler_check.stat().st_mtime_ns == configured, "the build is incremental"

    # CMake reads a toolchain file's flags only the first time.
    project(folder, {"cmake": cmake("lib", defines=["ANSWER=7"])})
    assert crossproof(folder, "test").statuses() == {"mismatch"}
    assert compiler_check.stat().st_mtime_ns != configured
    assert (build / "mine").exists()


def test_a_build_that_goes_by_dates_does_not_mix_models_up(tmp_path):
    script = """
        made=$CROSSPROOF_BUILD/first.o
        [ -e "$made" ] || eval "$CC $CFLAGS" '-DANSWER=$(cat "$1") -c engine.c -o "$made"'
        cp "$made" "$CROSSPROOF_BUILD/engine.o"
    """
    runners = {"make": command(["sh", "build.sh", "${model}"])}
    models = [expecting(tmp_path, 1, "a.any"), expecting(tmp_path, 2, "b.any")]
    models.append(expecting(tmp_path, 2, "b.any", name="c", defines=["UNHEARD"]))
    files = {"build.sh": script, "a.any": "1", "b.any": "2"}
    run = crossproof(project(tmp_path, runners, files, models=models), "test")
    assert [each["status"] for each in run.results] == ["pass", "pass", "error"]
    assert "do not reach the build" in run.one(name="c")["message"]

    (tmp_path / "v2").mkdir()
    models = [expecting(tmp_path, 1, "v2/a.any")]
    run = crossproof(project(tmp_path, runners, {"v2/a.any": "7"}, models=models), "test")
    assert run.statuses() == {"mismatch"}, "the last run's model of that name is not this one"


def test_a_projects_shared_library_travels_in_the_bundle(tmp_path):
    lists = """
        add_library(answer SHARED answer.c)
        set_target_properties(answer PROPERTIES VERSION 1.2 SOVERSION 1)
        add_library(engine engine.c)
        target_link_libraries(engine PRIVATE answer)
    """
    files = {
        "CMakeLists.txt": CMAKE + lists,
        "answer.c": "int answer(void) { return 42; }",
        "engine.c": "int answer(void);\n#define ANSWER answer()" + ENGINE,
    }
    (tmp_path / "project").mkdir()
    folder = project(tmp_path / "project", {"cmake": cmake(".")}, files, "aarch64")
    assert crossproof(folder, "test").statuses() == {"pass"}
    bundle = shutil.copy(folder / "build/crossproof/bundles/aarch64.tar.gz", tmp_path)

    (folder / "answer.c").write_text("int answer(void) { return 43; }")
    assert crossproof(folder, "test").statuses() == {"mismatch"}
    shutil.rmtree(folder)
    replayed = crossproof(tmp_path, "replay", bundle, "--allow-native", "--no-cache")
    assert replayed.statuses() == {"pass"}


def test_a_source_that_prepare_lists_and_does_not_write_fails_only_that_model(tmp_path):
    answer = {"signature": {"inputs": [], "outputs": [tensor("int32", 1)]}, "sources": ["gone.c"]}
    runner = {"suffixes": [".foo"], "prepare": ["sh", "-c", 'cp answer.json "$0"']}
    config = {
        "targets": ["thumbv6m"],
        "inputs": ["ones"],
        "models": ["a.foo", c_model("k.c")],
        "define": {"runners": {"foo": runner}},
    }
    kernel = "void kernel(const int *x, int *y) { *y = *x; }"
    files = {"a.foo": "a model", "answer.json": json.dumps(answer), "k.c": kernel}
    run = crossproof(write_project(tmp_path, config, files), "test")
    assert (run.statuses(name="a"), run.statuses(name="k")) == ({"error"}, {"pass"})
    assert (
        "runner foo could not prepare it: its answer lists 'gone.c'" in run.one(name="a")["message"]
    )
