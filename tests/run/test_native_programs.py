"""A program on the host has the whole C library, and so many more ways to reach a file."""

import pytest

from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow
HEADERS = ("dirent", "glob", "pwd", "stdio", "stdlib", "sys/stat", "time", "unistd")
# What each does on the host, which is its reference. All but the first few must stay green.
REFUSED = {
    "lists": ('glob_t all; glob(HERE "/vectors/*", 0, 0, &all);', "vectors"),
    "closes_on_exec": ('fopen(HERE "/vectors/a.txt", "rbe");', "a.txt"),
    "updates": ('fopen("vectors/a.txt", "r+b");', "a.txt"),
    "asks_first": ('if (access("vectors/a.txt", R_OK) == 0) *y = 0;', "a.txt"),
    "moves_out": ('*y += chdir(HERE); fopen("vectors/a.txt", "r");', "a.txt"),
}
ALLOWED = {
    "temporary": "FILE *file = tmpfile(); *y += !file || fputc(1, file) != 1;",
    "in_tmpdir": 'char name[99]; sprintf(name, "%s/XXXXXX", getenv("TMPDIR"));'
    "*y += mkstemp(name) < 0; unlink(name);",
    "own_folder": 'mkdir("d", 0700); fclose(fopen("d/a", "w")); rename("d/a", "b");'
    '*y += fclose(fopen("b", "r")); remove("b"); rmdir("d");',
    "through_links": '*y += chdir("linked/more") || fclose(fopen("a.txt", "r"));'
    '*y += closedir(opendir(".")) || chdir("../..");',
    "local_time": "time_t now = 0; *y += localtime(&now)->tm_year != 70;",
    "asks_about": '*y += access(HERE "/vectors/a.txt", F_OK) != 0;',
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS)
    bodies = ALLOWED | {name: body for name, (body, _) in REFUSED.items()}
    sources = {
        f"{name}.c": f"#if __SIZEOF_POINTER__ == 8\n{includes}#endif\n"
        "void kernel(const int *x, int *y) {\n"
        f"*y = *x;\n#if __SIZEOF_POINTER__ == 8\n{body}\n#endif\n}}"
        for name, body in bodies.items()
    }
    models = [
        c_model(name, defines={"HERE": f'"{folder}"'}, files="linked", waive=[]) for name in sources
    ]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    write_project(folder, config, sources | {"vectors/a.txt": "", "linked/b.txt": ""})
    (folder / "linked/more").symlink_to("../vectors")
    (folder / "linked/loop").symlink_to(".")
    first = crossproof(folder, "test", "--out", "first")
    (folder / "vectors/a.txt").unlink()
    return first, crossproof(folder, "test", "--case", "*/asks_about/*")


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_is_named_however_it_was_asked(runs, name):
    result = runs[0].one(name=name)
    assert result["status"] == "error"
    assert f"{REFUSED[name][1]}', outside its case" in result["message"]


@pytest.mark.parametrize("name", ALLOWED)
def test_ordinary_programs_are_left_alone(runs, name):
    result = runs[0].one(name=name)
    assert result["status"] == "pass", result["message"]


def test_a_reference_that_asked_whether_a_file_exists_runs_again(runs):
    assert runs[1].one()["status"] == "mismatch"
