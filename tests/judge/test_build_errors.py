"""Compile and link errors, from the real linkers and from what other versions of them print."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.judge.diagnose.build_errors import explain_link
from crossproof.judge.diagnose.known_causes import cause_of_symbol
from crossproof.judge.diagnose.plain_names import plain_name
from tests.support import TARGETS, c_model, crossproof, install, write_project

FILES = {
    "calls.c": """\
        #include <stdio.h>
        int pthread_create(void), mkdir(const char *, int), helper(int);
        extern int table[];
        static int count;
        static inline int wrapped(int x) { return helper(x); }
        void discarded(void) { mkdir("never linked", 0); }
        void kernel(const int *x, int *y) {
            *y = table[*x];
            *y += remove("log");
            *y += __atomic_fetch_add(&count, *x, __ATOMIC_SEQ_CST);
            *y += pthread_create();
            *y += wrapped(*x);
            *y += mkdir("logs", 0);
        }
        """,
    "mangled.cpp": """\
        namespace std { struct ios_base { static int xalloc(); }; }
        int from_c(int);
        void kernel(const int *x, int *y) {
            int slot = std::ios_base::xalloc();
            *y = from_c(*x + slot);
        }
        """,
    "uses_library.c": """\
        int second(int), risky(int);
        void kernel(const int *x, int *y) { *y = second(*x) + risky(*x); }
        """,
    "too_much_ram.c": """\
        volatile char pool[200 << 20], little[8];
        void kernel(const int *x, int *y) { *y = pool[*x] + little[*x]; }
        """,
    "typo.c": """\
        void kernel(const int *x, int *y) {
            *y = *x + missing;
            *y = also_missing;
        }
        """,
    "throws.cpp": "void kernel(const int *x, int *y) {\n  if (*x) throw 1;\n  *y = 0;\n}\n",
    "maps.c": "\n#include <sys/mman.h>\nvoid kernel(const int *x, int *y) { *y = *x; }\n",
}
# One section for all functions, so that on Xtensa a literal pool lies between two of them.
LIBRARY = {
    "a_long_member_name.c": """\
        extern int lookup[];
        int first(int x) { return x + 1; }
        int second(int x) { return lookup[x]; }
        """,
    "risky.cpp": 'extern "C" int risky(int x) { if (x) throw x; return 0; }\n',
}
COMPILERS = {
    "thumbv6m": ("arm-gcc", "-mcpu=cortex-m0", "-mthumb"),
    "hifi4": ("xtensa-gcc", "-mlongcalls", "-mtext-section-literals"),
    "vision": ("xtensa-gcc", "-mlongcalls", "-mtext-section-literals"),
}


def build_library(folder, recipe, *flags):
    tools = install(recipe)
    options = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin", **tools.env}, "check": True}
    subprocess.run([tools.paths["cc"], "-O2", *flags, "-c", *LIBRARY], **options)
    objects = [Path(name).with_suffix(".o") for name in LIBRARY]
    subprocess.run([tools.paths["ar"], "rcs", "libdsp.a", *objects], **options)


@pytest.fixture(scope="module", params=TARGETS)
def run(request, tmp_path_factory):
    models = [
        c_model(name, sources=["libdsp.a"], reference={"outputs": {"ones": "y.npy"}})
        for name in FILES
    ]
    config = {"targets": request.param, "inputs": "ones", "models": models}
    # As a project's own target may be, with no C++ library to build.
    plain = {"extends": request.param, "toolchains": {"open": {"cxx_library": None}}}
    config["define"] = {"targets": {request.param: plain}}
    folder = write_project(tmp_path_factory.mktemp("links"), config, FILES | LIBRARY)
    np.save(folder / "y.npy", np.ones(1, np.int32))
    build_library(folder, *COMPILERS[request.param])
    return crossproof(folder, "test")


def cause_under(message, start):
    """The indented line that follows the one about a symbol."""
    lines = message.splitlines()
    found = [index for index, line in enumerate(lines) if line.startswith(start)]
    assert found, message
    return next(line for line in lines[found[0] :] if line.startswith("  "))


@pytest.mark.parametrize(
    ("name", "wanted", "cause"),
    [
        ("calls", "mkdir is wanted by kernel at calls.c:13.", "This C library has no such call"),
        ("calls", "__atomic_fetch_add_4 is wanted by kernel at calls.c:10.", "read-modify-write"),
        ("calls", "pthread_create is wanted by kernel at calls.c:11.", "no threads"),
        ("calls", "helper is wanted by wrapped at calls.c:5.", "`sources`"),
        ("calls", "table is wanted by kernel", "`sources`"),
        ("calls", "unlink is wanted by kernel", "operating system"),
        ("mangled", "from_c(int) is wanted by kernel at mangled.cpp:5.", 'extern "C"'),
        ("mangled", "std::ios_base::xalloc() is wanted by kernel", "does not link"),
        ("uses_library", "lookup is wanted by second", "`sources`"),
        ("uses_library", "__cxa_throw is wanted by risky", "-fno-exceptions"),
    ],
)
def test_a_missing_symbol_has_its_user_and_its_cause(run, name, wanted, cause):
    result = run.one(name=name)
    assert result["status"] == "build-error"
    assert cause in cause_under(result["message"], wanted)


def test_libraries_are_named(run):
    assert ", through remove in libc.a." in run.one(name="calls")["message"]
    assert ", from libdsp.a(a_long_member_name.o)." in run.one(name="uses_library")["message"]


def test_a_link_error_has_a_source_line_and_keeps_the_log(run):
    result = run.one(name="calls")
    assert result["details"]["source"] == {"file": "calls.c", "line": 10, "function": "kernel"}
    assert "undefined reference to" in run.log(result)


def test_an_overflow_says_by_how_much_and_what_is_large(run):
    first, largest, remedy = run.one(name="too_much_ram")["message"].splitlines()
    assert first.startswith("The image does not fit: RAM overflowed by 92,2")
    assert largest == "  The largest: pool at too_much_ram.c:1 (200 MiB)."
    assert "`memory.ram` is 128 MiB" in remedy


@pytest.mark.parametrize(
    ("name", "line", "phrases"),
    [
        ("typo", 2, ["typo.c:2:15: error:", "*y = *x + missing;", "The log has 1 more error."]),
        ("throws", 2, ["add -fexceptions to the `flags`"]),
        ("maps", 2, ["needs an operating system"]),
    ],
)
def test_a_compile_error_shows_the_first_one(run, name, line, phrases):
    result = run.one(name=name)
    assert result["status"] == "build-error"
    assert all(phrase in result["message"] for phrase in phrases), result["message"]
    source = result["details"]["source"]
    assert (source["file"], source["line"]) == (result["model"], line)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN3dsp6Filter4stepEPKfi", "dsp::Filter::step"),
        ("_ZN3dsp3dotIfLi4EEET_PKS1_.constprop.0", "dsp::dot"),
        ("_ZNKSt7num_putIcE15_M_insert_floatIdEEDTcl1ffp_EEQ3odd", "std::num_put"),
        ("plain_c", "plain_c"),
    ],
)
def test_no_name_is_left_mangled(symbol, name):
    assert plain_name(symbol).rpartition(" ")[2] == name


@pytest.mark.parametrize("symbol", ["_gettimeofday", "clock_gettime", "_times", "usleep"])
def test_a_toolchain_without_a_clock_is_told_why(symbol):
    assert "needs an operating system" in cause_of_symbol(symbol)


def explained(tmp_path, output):
    return explain_link(Outcome(Step(["cc"], tmp_path), Ending.EXITED, 1, output)).message


@pytest.mark.parametrize(
    "reference",
    [
        "k.o: in function `f':\n./src/k.c:3: undefined reference to `mkdir'",
        "k.o: in function `f':\n./src/k.c:3:(.text.f+0xa): undefined reference to `mkdir'",
        "k.o:(.text.f+0x4): undefined reference to `mkdir'\n"
        "/opt/my tools/bin/ld: k.o: in function `f':\n"
        "/opt/my tools/bin/ld: ./src/k.c:3:(.text.f+0xa): undefined reference to `mkdir'\n"
        "ld: k.o:./src/k.c:4: more undefined references to `mkdir' follow",
    ],
)
def test_each_form_of_the_linkers_line(tmp_path, reference):
    message = explained(tmp_path, f"/usr/bin/arm-none-eabi-ld: {reference}\n")
    assert "mkdir is wanted by f at src/k.c:3, from k.o." in message


def test_a_flood_of_symbols_stays_readable(tmp_path):
    output = "".join(f"ld: k.o:(.text.f+0x4): undefined reference to `s{n}'\n" for n in range(5000))
    message = explained(tmp_path, output)
    assert message.startswith("The link failed: nothing defines 5,000 symbols.")
    assert len(message) < 3000


def test_any_other_link_error_is_shown_and_not_its_warnings(tmp_path):
    output = (
        "ld: warning: k.o has a LOAD segment with RWX permissions\n"
        "ld: b.o: in function `f':\n"
        "b.c:1: multiple definition of `f'; a.o:a.c:1: first defined here\n"
        "collect2: error: ld returned 1 exit status\n"
    )
    assert explained(tmp_path, output).endswith("`f'; a.o:a.c:1: first defined here")
