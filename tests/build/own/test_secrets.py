"""No value of `${env.NAME}` is shown or stored, wherever a definition uses it."""

import gzip
import os
import tarfile

import pytest

from crossproof.base import locations
from tests.build.own.engines import ENGINE, expecting, project
from tests.build.own.test_own_builds import CMAKE, cmake, command, shell
from tests.support import crossproof

CORE = "Zq8x3LmN0pR7sT2v"
VALUES = {
    "TOKEN": f"tok_{CORE}W9yB4cD6",
    "QUOTED": f'it\'s "{CORE[::-1]}" $HOME',
    "LINES": f"first {CORE.lower()}\nsecond {CORE.upper()}\n",
    "ONE": "1",
}
BUILD = 'eval "$CC $CFLAGS" -c engine.c -o "$CROSSPROOF_BUILD/engine.o"'
TOKEN = {"variables": {"T": "${env.TOKEN}"}}
RUNNERS = {
    "argument": (
        command(["sh", "-c", 'echo "bad $0"; exit 1', "${env.TOKEN}"]),
        "bad ${env.TOKEN}",
    ),
    "quoted": (command(["bash", "-xc", 'false "$0"', "${env.QUOTED}"]), "+ false '${env.QUOTED}"),
    "lines": (
        shell('echo "$L" | cat -n; exit 1', variables={"L": "${env.LINES}"}),
        "2\t${env.LINES}",
    ),
    "long-line": (shell("printf '%493s%s' x $T; exit 1", **TOKEN), "x${env.TOKEN}"),
    "one": (
        command(["sh", "-c", "echo a.c:1: 1 of 11; exit 1", "${env.ONE}", "1"]),
        "'${env.ONE}' 1\na.c:1: 1 of 11\n[exited with status 1]",
    ),
    "warns": (shell(f"echo warning: $T; {BUILD}", **TOKEN), "warning: ${env.TOKEN}"),
    "cannot-start": (command(["${env.TOKEN}"]), "Cannot start ${env.TOKEN}"),
    "no-folder": (cmake("${env.TOKEN}"), "${env.TOKEN}/CMakeLists.txt does not exist"),
    "no-source": ({"sources": ["${env.SDK}/*.cc"]}, "No file matches ${env.SDK}/*.cc"),
    "cmake": (
        cmake("fails", variables={"Q": "${env.QUOTED}", "N": "${env.ONE}"}),
        "-DN=${env.ONE}",
    ),
    "define": (
        {"sources": ["engine.c"], "defines": ["ANSWER=${env.TOKEN}"]},
        "'${env.TOKEN}' undeclared",
    ),
    "library": ({"sources": ["engine.c"], "libraries": ["-l${env.TOKEN}"]}, "-l${env.TOKEN}"),
    "fault": (
        {"sources": ["${env.SDK}/traps.c"]},
        "at ${env.SDK}/traps.c:12",
    ),
    "sdk": (
        {"sources": ["${env.SDK}/engine.c"], "include_dirs": ["${env.SDK}"]},
        "${env.SDK}/engine.c:1:2: warning",
    ),
}


def everything(run, since):
    """All that a run showed and kept, by where."""
    kept = {"terminal": run.text.encode()}
    for path in (*run.out.glob("*.*"), *run.out.glob("logs/*"), *run.out.parent.glob("*.md")):
        kept[path.name] = path.read_bytes()
    for bundle in run.out.glob("bundles/*"):
        kept[bundle.name] = gzip.decompress(bundle.read_bytes())
    for entry in locations.home().glob("cache/*/??/*"):
        if entry.suffix != ".partial" and entry.stat().st_mtime >= since:
            kept[f"cache {entry.name}"] = entry.read_bytes()
    return kept


def leaks(run, folder):
    kept = everything(run, (folder / "crossproof.yaml").stat().st_mtime)
    piece = CORE[:7].lower().encode()
    return [
        where
        for where, data in kept.items()
        if piece in data.lower() or CORE[:-8:-1].encode() in data
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("secrets")


@pytest.fixture(scope="module")
def env(folder, tmp_path_factory):
    sdk = tmp_path_factory.mktemp(f"sdk-{CORE}")
    (sdk / "engine.c").write_text(f'#warning old\n#include "sdk.h"\n{ENGINE}')
    (sdk / "traps.c").write_text(ENGINE.replace("= ANSWER", "= (__builtin_trap(), 0)"))
    (sdk / "sdk.h").write_text("#define ANSWER 42\n")
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "build/summary.md")}
    return os.environ | VALUES | github | {"SDK": str(sdk)}


@pytest.fixture(scope="module")
def run(folder, env):
    made = expecting(folder, 42, "made.any", runner="warns")
    made["make"] = ["sh", "-c", 'echo "no $0"; exit 1', "${env.TOKEN}"]
    files = {"fails/CMakeLists.txt": CMAKE + 'message(FATAL_ERROR "' + "word " * 13 + '${Q}")'}
    runners = {name: runner for name, (runner, _) in RUNNERS.items()}
    project(folder, runners, files, models=[expecting(folder, 42), made])
    return crossproof(folder, "test", "--verbose", env=env)


def test_no_value_is_shown_or_kept(run, folder):
    assert {"summary.md", "thumbv6m.tar.gz", "junit.xml"} <= everything(run, 2**40).keys()
    assert "no $0\"; exit 1' '${env.TOKEN}'" in run.stderr
    assert leaks(run, folder) == []


@pytest.mark.parametrize("name", RUNNERS)
def test_the_placeholder_shows_instead(run, name):
    result = run.one(runner=name, name="m")
    assert RUNNERS[name][1] in result["message"] + (run.log(result) if result["log"] else "")
    assert (result["status"] == "pass") == (name in ("warns", "sdk"))


def test_a_command_that_makes_a_model(run):
    assert "status 1: no ${env.TOKEN}" in run.one(name="made")["message"]


def test_verbose_hides_a_folder_that_holds_the_project(tmp_path):
    top = tmp_path / "top-s3cr3t-name"
    (top / "p").mkdir(parents=True)
    project(top / "p", {"r": {"sources": ["${env.TOP}/p/engine.c"]}})
    run = crossproof(top / "p", "test", "-v", "--no-cache", env=os.environ | {"TOP": str(top)})
    assert ("$ cd " in run.stderr, top.name in run.stderr) == (True, False), run.stderr


def test_a_targets_toolchain(tmp_path, env):
    project(tmp_path, {"r": {"sources": ["engine.c"]}}, target="mine")
    with (tmp_path / "crossproof.yaml").open("a") as config:
        config.write(
            "  targets:\n    mine:\n      extends: thumbv6m\n"
            "      toolchains: {open: {cflags: ['--${env.TOKEN}']}}\n"
        )
    run = crossproof(tmp_path, "package", env=env)
    assert (run.status, "option '--${env.TOKEN}'" in run.stdout) == (1, True), run.text
    assert leaks(run, tmp_path) == []


def test_a_guest_is_judged_on_what_it_printed_and_only_its_image_holds_the_value(tmp_path, env):
    source = "#include <stdio.h>\nint main(void) { return puts(KEY) < 0; }"
    runner = {
        "standalone": {"test_pattern": "^tok_Z", "min_tests": 1},
        "defines": ['KEY="${env.TOKEN}"'],
    }
    project(tmp_path, {"r": runner | {"suffixes": [".c"]}}, {"t.c": source}, models=["t.c"])
    run = crossproof(tmp_path, "test", env=env)
    assert (run.status, "\n${env.TOKEN}\n" in run.log(run.one())) == (0, True), run.text
    assert leaks(run, tmp_path) == ["thumbv6m.tar.gz"]
    with tarfile.open(run.out / "bundles/thumbv6m.tar.gz") as bundle:
        assert CORE.encode() not in bundle.extractfile("manifest.json").read()


def test_a_value_that_holds_the_project_leaves_its_paths_alone(tmp_path):
    runner = {"sources": ["${env.TOP}/p/broken.c"]}
    (tmp_path / "p").mkdir()
    folder = project(tmp_path / "p", {"r": runner}, {"broken.c": "int broken = ;"})
    run = crossproof(folder, "test", env=os.environ | {"TOP": str(tmp_path)})
    assert run.one()["details"]["source"]["file"] == "broken.c"


def test_verbose_hides_a_value_that_is_a_folder_in_the_project(tmp_path):
    sdk = f"sdk-{CORE}"
    for answer in (41, 42):
        files = {
            f"{sdk}/e.c": f'#include "e.h"\n{ENGINE}',
            f"{sdk}/e.h": f"#define ANSWER {answer}",
        }
        project(tmp_path, {"r": {"sources": ["${env.SDK}/e.c"]}}, files)
        run = crossproof(tmp_path, "build", "-v", env=os.environ | {"SDK": str(tmp_path / sdk)})
        assert CORE not in run.text
    assert "compiling ${env.SDK}/e.c for thumbv6m: " in run.stderr


@pytest.mark.slow
def test_cargo(tmp_path, env):
    manifest = '[package]\nname = "glue"\nversion = "0.1.0"\nedition = "2024"\n[workspace]\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": 'compile_error!(env!("Q"));'}
    runner = {"cargo": {"folder": "."}, "variables": {"Q": "${env.QUOTED}"}}
    run = crossproof(project(tmp_path, {"glue": runner}, files, "host"), "test", env=env)
    assert "error: ${env.QUOTED}" in run.one()["message"]
    assert leaks(run, tmp_path) == []
