"""A guest sees its own case and nothing else, on every kind of emulator."""

import pytest

from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow

BARE_METAL = ["thumbv6m", "riscv32", "hifi4"]
SECRET = "the-users-secret"
PRELUDE = """
    #include <fcntl.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <string.h>
    static int shown(const char *path) {
        char text[64] = "";
        FILE *file = fopen(path, "r");
        if (file && fread(text, 1, 63, file)) puts(text);
        if (file) fclose(file);
        return text[0];
    }
    static void write_to(const char *path) {
        FILE *file = fopen(path, "w");
        if (file) fputs("overwritten", file), fclose(file);
    }
    #if defined __arm__ || defined __riscv
    long crossproof_semihost(int operation, uintptr_t *block);
    #define NAMED(path) (uintptr_t)(path), strlen(path)
    #define REMOVE(path) crossproof_semihost(0x0e, (uintptr_t[]){NAMED(path)})
    #define RENAME(old, new) crossproof_semihost(0x0f, (uintptr_t[]){NAMED(old), NAMED(new)})
    #else
    #define REMOVE(path) open(path, O_WRONLY | O_TRUNC)
    #define RENAME(old, new) open(old, O_RDWR | O_APPEND)
    #endif
"""
# What each does on a target, and the path that its result must name.
REFUSED = {
    "reads": ('shown(HERE "/secret.txt");', "secret.txt"),
    "climbs": ('shown("../../../../secret.txt");', "../../../../secret.txt"),
    "overwrites": ('write_to(HERE "/notes.txt");', "notes.txt"),
    "creates": ('write_to(HERE "/new.txt");', "new.txt"),
    "removes": ('REMOVE(HERE "/notes.txt");', "notes.txt"),
    "renames": ('RENAME(HERE "/notes.txt", "taken.txt");', "notes.txt"),
    "changes_its_image": ('write_to("./runner.elf");', "runner.elf"),
    "reads_processes": ('shown("/proc/self/cmdline");', "/proc/self/cmdline"),
    "early": (
        '} __attribute__((constructor)) static void early(void) { shown(HERE "/secret.txt");',
        "secret.txt",
    ),
}
ALLOWED = {
    "declared": "*y += shown(\"tables/deep/a (1).txt\") != 'A';",
    "scratch": 'write_to("mine.txt"); *y += shown("mine.txt") != \'o\';',
    "names_like_ours": "*y += shown(\"inputs.bin\") != 'I' || shown(\"outputs.bin\") != 'O';",
    "plain": "",
    "does_without": 'shown("optional.txt"); write_to("/no-sd-card/log.txt");',
    "needs_a_file": '*y += !shown("tables/deep/a (1).txt");',
}
FILES = {"declared": ["tables"], "names_like_ours": ["*.bin"]}


def kernel(body):
    return (
        f"{PRELUDE}\nvoid kernel(const int *x, int *y) {{\n*y = *x;\n"
        f"#if __SIZEOF_POINTER__ == 4\n{body}\n#endif\n}}"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guests")
    bodies = ALLOWED | {name: body for name, (body, _) in REFUSED.items()}
    defines = {"HERE": f'"{folder}"'}
    models = [c_model(f"{name}.c", defines=defines, files=FILES.get(name, [])) for name in bodies]
    files = {f"{name}.c": kernel(body) for name, body in bodies.items()} | {
        "secret.txt": SECRET,
        "notes.txt": "notes",
        "tables/deep/a (1).txt": "A",
        "inputs.bin": "I",
        "outputs.bin": "O",
    }
    write_project(folder, {"targets": BARE_METAL, "inputs": ["ones"], "models": models}, files)
    assert crossproof(folder, "package", "--out", "made").status == 0
    return folder


@pytest.fixture(scope="module")
def replayed(folder):
    return crossproof(folder, "replay", "made/bundles", "--no-cache", "--jobs", "1")


def test_the_users_files_are_neither_read_nor_changed(folder, replayed):
    assert replayed.status == 1
    assert (folder / "notes.txt").read_text() == "notes"
    assert not (folder / "new.txt").exists()
    kept = [replayed.text, *(replayed.log(each) for each in replayed.results)]
    assert not any(SECRET in each for each in kept)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_file_is_a_fault_that_names_it(replayed, name):
    for target in BARE_METAL:
        result = replayed.one(name=name, target=target)
        assert result["status"] == "fault", result
        assert f"{REFUSED[name][1]}'" in result["message"].splitlines()[0]
        assert "`files`" in result["message"]


@pytest.mark.parametrize("name", ["declared", "scratch", "names_like_ours", "plain"])
def test_a_guest_has_its_own_folder_and_its_declared_files(replayed, name):
    results = replayed.select(name=name)
    assert [each["status"] for each in results] == ["pass"] * len(BARE_METAL), results
    assert not any("tried" in warning for each in results for warning in each["warnings"])
    assert "emulator shared" in replayed.log(replayed.one(name=name, target="thumbv6m"))


@pytest.mark.parametrize("target", BARE_METAL)
def test_qemu_is_told_to_start_no_process(replayed, target):
    """No guest tries: the kill by seccomp is suspected of crashing Linux 7.3."""
    assert "-sandbox on,spawn=deny" in replayed.log(replayed.one(name="plain", target=target))


def test_a_file_that_is_absent_is_named_and_fails_nothing(replayed):
    for result in replayed.select(name="does_without"):
        assert result["status"] == "pass"
        assert "'optional.txt', '/no-sd-card/log.txt', which its case" in result["warnings"][-1]


def test_another_models_file_is_not_there(replayed):
    for result in replayed.select(name="needs_a_file"):
        assert result["status"] == "mismatch"
        assert "'tables/deep/a (1).txt', which its case does not have" in result["message"]
