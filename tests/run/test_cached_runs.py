"""No run comes from the cache after something that it depended on has changed."""

import ctypes
import struct
import subprocess
import uuid

import pytest

from crossproof.config.catalog import Catalog
from tests.support import COMMAND, c_model, crossproof, install, write_project

pytestmark = pytest.mark.slow
TABLE_READER = """
    #include <stdio.h>
    void kernel(const int *x, int *y) {
        FILE *file = fopen(TABLE, "r");
        *y = *x + (file ? fgetc(file) : 0) + SALT;
        if (file) fclose(file);
    }
"""
COPY = "void kernel(const int *x, int *y) { *y = *x + SALT; }"


def salted(**defines):
    """So that no earlier run of these tests is in the cache."""
    return {"SALT": str(uuid.uuid4().int % 10**9), **defines}


def outcomes(run, **wanted):
    return {(each["status"], each["cached"]) for each in run.select(**wanted)}


@pytest.fixture(scope="module")
def table_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    relative, plain = salted(TABLE='"table.txt"'), {"source": "plain.c"}
    absolute = relative | {"TABLE": f'"{folder}/table.txt"'}
    models = [
        c_model("reader.c", name="declared", defines=relative, files="*.txt", reference=plain),
        c_model("plain.c", name="in_reference", defines=relative, files="*.txt")
        | {"reference": {"source": "reader.c"}},
        c_model("reader.c", name="undeclared", defines=relative),
        c_model("reader.c", name="absolute", defines=absolute, files="table.txt"),
        c_model("reader.c", name="absolute_on_target", defines=absolute, reference=plain),
    ]
    files = {
        "reader.c": TABLE_READER,
        "plain.c": COPY.replace("SALT", "SALT + 'A'"),
        "table.txt": "A",
    }
    config = {"targets": ["thumbv6m", "host"], "inputs": ["ones"], "models": models}
    write_project(folder, config, files)
    runs = [crossproof(folder, "test", "--out", out) for out in ("first", "again")]
    (folder / "table.txt").write_text("B")
    return *runs, crossproof(folder, "test", "--out", "changed")


@pytest.mark.parametrize("name", ["declared", "in_reference"])
def test_a_declared_file_is_in_the_key(table_runs, name):
    first, again, changed = table_runs
    assert first.statuses(name=name) == {"pass"}
    assert outcomes(again, name=name) == {("pass", True)}
    assert changed.statuses(name=name) == {"mismatch"}


@pytest.mark.parametrize("name", ["undeclared", "absolute"])
def test_a_reference_and_a_target_cannot_agree_on_doing_without_a_file(table_runs, name):
    for run in table_runs:
        result = run.one(name=name, target="thumbv6m")
        assert result["status"] == "error"
        assert "The reference" in result["message"]
        assert "table.txt', outside its case" in result["message"]


def test_the_host_is_confined_as_a_target_too(table_runs):
    for run in table_runs:
        assert outcomes(run, name="absolute_on_target") == {("fault", False)}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ("tabel.txt", "Did you mean 'table.txt'?"),
        ("../elsewhere.txt", "'../elsewhere.txt' is not a plain path inside the project"),
        ("runner.elf", "the name 'runner.elf' is taken"),
    ],
)
def test_files_that_cannot_be_given_are_an_error(tmp_path, files, said):
    model = c_model("copy.c", defines={"SALT": 0}, files=files)
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [model]}
    present = {"copy.c": COPY, "table.txt": "", "../elsewhere.txt": "", "runner.elf": ""}
    run = crossproof(write_project(tmp_path / "project", config, present), "test")
    assert run.status == 2
    assert said in run.one()["message"]


FLASHER = """\
    [ -e "$1" ] || { echo "no board is plugged in"; exit 1; }
    exec "$2" -M microbit -global nrf51-soc.flash-size=0x10000000 \\
        -global nrf51-soc.sram-size=0x8000000 -nodefaults -display none -icount shift=7,sleep=off \\
        -semihosting-config "enable=on,target=native,$4" -kernel "$3"
"""


def own_launchers(folder):
    """A target for each launcher. `board` stands in for a flasher that comes from the store."""
    qemu = install("qemu-arm").paths["emulator"]
    script = f'#!/bin/sh\nset -- "{folder}/board" "{qemu}" "$@"\n{FLASHER}'
    (folder / "kit").mkdir()
    (folder / "kit/flash").write_text(script)
    (folder / "kit/flash").chmod(0o755)
    subprocess.run(["tar", "-cf", "kit.tar", "-C", "kit", "flash"], cwd=folder, check=True)
    sha256 = subprocess.check_output(["sha256sum", "kit.tar"], cwd=folder, text=True).split()[0]
    sizes = {"flash_size": "integer", "sram_size": "integer"}
    flasher = {"command": ["${flash}", "${image}", "${semihosting_arguments}"], "parameters": sizes}
    shipped = Catalog().recipes["qemu-arm"].launchers["microbit"].command
    own_qemu = {"command": [*shipped, "-d", "unimp"], "parameters": sizes}
    repeatable, reads = {"repeatable": True}, {"reads": [str(install("qemu-arm").root)]}
    recipes = {
        "board": {
            "sources": [{"from": "kit.tar", "sha256": sha256}],
            "paths": {"flash": "flash"},
            "launchers": {
                "board": flasher,
                "held-to-it": flasher | repeatable,
                "told-more": flasher | repeatable | reads,
            },
        },
        "qemu-arm": {
            "extends": "qemu-arm",
            "launchers": {"own-qemu": own_qemu, "repeatable": own_qemu | repeatable},
        },
    }
    targets = {
        launcher: {
            "extends": "thumbv6m",
            "toolchains": {"open": {"emulator": {"recipe": name, "launcher": launcher}}},
        }
        for name, recipe in recipes.items()
        for launcher in recipe["launchers"]
    }
    return {"targets": list(targets), "define": {"toolchains": recipes, "targets": targets}}


@pytest.fixture(scope="module")
def launcher_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launchers")
    config = {"inputs": ["ones"], "models": [c_model("copy.c", defines=salted())]}
    write_project(folder, config | own_launchers(folder), {"copy.c": COPY, "board": ""})
    first = crossproof(folder, "test", "--out", "first")
    (folder / "board").unlink()
    return first, crossproof(folder, "test", "--out", "unplugged")


def test_a_projects_own_launcher_runs_every_time(launcher_runs):
    first, unplugged = launcher_runs
    for target in ("board", "told-more"):
        assert outcomes(first, target=target) == {("pass", False)}
        assert "no board is plugged in" in unplugged.one(target=target)["message"]
    assert outcomes(unplugged, target="own-qemu") == {("pass", False)}


def test_a_launcher_that_says_it_is_repeatable_is_cached_and_held_to_it(launcher_runs):
    first, second = launcher_runs
    assert outcomes(second, target="repeatable") == {("pass", True)}
    result = first.one(target="held-to-it")
    assert result["status"] == "error"
    assert "Permission denied" in result["message"] and "`reads`" in result["message"]


def test_a_bundle_for_a_launcher_that_is_not_confined_needs_consent(launcher_runs):
    first, _ = launcher_runs
    replay = ["replay", "--config", "crossproof.yaml", "--out", "replayed"]
    refused = crossproof(first.out.parent, *replay, "first/bundles/board.tar.gz")
    assert refused.status == 2
    assert "not `confined`" in refused.text and "--allow-native" in refused.text
    assert crossproof(first.out.parent, *replay, "first/bundles/own-qemu.tar.gz").status == 0


def hide_landlock():
    """A seccomp filter answers its first system call as an older kernel does."""
    load_number, if_equal, answer, enosys, allow = 0x20, 0x15, 0x06, 0x50026, 0x7FFF0000
    lines = [(load_number, 0, 0, 0), (if_equal, 0, 1, 444)]
    lines += [(answer, 0, 0, enosys), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in lines))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(lines), ctypes.addressof(code))) == 0


def test_a_machine_that_cannot_confine_caches_no_run_and_asks_before_a_replay(tmp_path):
    def run(*arguments):
        return subprocess.run(
            [*COMMAND, *arguments],
            cwd=tmp_path,
            preexec_fn=hide_landlock,
            capture_output=True,
            text=True,
        )

    model = c_model("copy.c", defines=salted())
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [model]}
    write_project(tmp_path, config, {"copy.c": COPY})
    assert run("test", "--out", "made").returncode == 0
    refused = run("replay", "made/bundles")
    assert refused.returncode == 2
    assert "Landlock" in refused.stderr and "--allow-native" in refused.stderr
    assert run("replay", "made/bundles", "--allow-native").returncode == 0
    assert outcomes(crossproof(tmp_path, "replay", "made/bundles")) == {("pass", False)}
