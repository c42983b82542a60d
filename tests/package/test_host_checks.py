"""Memory and undefined behaviour, under the sanitizers and Valgrind."""

import shutil
from functools import partial

import pytest

from tests.package.kernels import COPY, EACH, kernel, run_all
from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow

WAIVE = {"waive": [{"check": "memory", "reason": "it reads <ahead> by design"}]}
OVER_READ = f"{COPY} volatile int ahead = x[n]; (void)ahead;"
FAULTS = {
    "before_input": (
        kernel(f"{EACH} y[i] = x[i] + x[i - 1];"),
        "a read before the start of input 0",
    ),
    "a_row_out": (kernel(f"{COPY} y[n * 500] = 1;"), "a write past the end of output 0"),
    "stack_array": (
        kernel("int t[7], *p = t; " + f"{EACH} p[i] = x[i]; {EACH} y[i] = p[i];"),
        "a write past the end of the local `t`",
    ),
    "const_table": (
        kernel(f"const int *p = t; {EACH} y[i] = x[i] + p[i];", before="const int t[7] = {1};"),
        "a read past the end of `t`",
    ),
    "inside_a_struct": (
        kernel(f"struct {{ int a[7], b; }} s; {EACH} s.a[i] = x[i]; {EACH} y[i] = s.a[i];"),
        "an index out of bounds",
    ),
    "returned_local": (
        kernel(
            f"int *p = made(); {EACH} y[i] = x[i] + *p;",
            before="int *made(void) { int t = 1, *volatile p = &t; return p; }",
        ),
        "the local `t` after its life has ended",
    ),
    "double_free": (
        kernel(f"{COPY} void *volatile p = malloc(4); free(p); free(p);"),
        "freed a second time",
    ),
    "overlap": (kernel(f"{COPY} memcpy(y + 1, y, 4 * (n - 1));"), "needs memmove"),
    "vector": (
        kernel(
            f"std::vector<int> v(7); {EACH} y[i] = v[i] = x[i];",
            suffix=".cpp",
            before="",
            flags=["-include", "vector"],
        ),
        "a write past the end of a malloc block",
    ),
    "unset_branch": (
        kernel(f"int *p = malloc(4); {COPY} if (*p > 0) y[0] += 0; free(p);"),
        "a read of memory that was never set, at",
    ),
    "unset_arena": (
        kernel(f"int *p = crossproof_arena(32); {EACH} y[i] = x[i] + p[i] - p[7 - i];"),
        "never set, in the block from crossproof_arena",
    ),
    "unset_realloc": (
        kernel(f"int *p = realloc(calloc(1, 4), 400); {EACH} y[i] = x[i] + p[90]; free(p);"),
        "never set, in the block allocated",
    ),
    "const_through_memset": (
        kernel(f"{COPY} memset((void *)x, 0, n);"),
        "input 0 is declared const, and was changed",
    ),
    "const_in_cxx": (
        kernel(f"{COPY} const_cast<int8_t *>(x)[1] ^= 1;", suffix=".cpp"),
        "input 0 is declared const, and was changed",
    ),
}
UNDEFINED = {
    "overflow": (kernel(f"{EACH} y[i] = (x[i] + 2) * 1000000000;"), "signed overflow"),
    "promoted": (
        kernel(f"volatile uint16_t a = 65535; {EACH} y[i] = x[i] ^ a * a;"),
        "signed overflow",
    ),
    "negated": (kernel(f"volatile int m = INT32_MIN; {EACH} y[i] = x[i] ^ -m;"), "signed overflow"),
    "negative_shift": (kernel(f"{EACH} y[i] = 64 >> (x[i] - 2);"), "a shift by a negative count"),
    "long_shift": (kernel(f"{EACH} y[i] = 1ull << (63 + x[i]);"), "a shift by 64 or more"),
    "to_unsigned": (
        kernel(f"{EACH} y[i] = (uint8_t)(x[i] - 3);", x="float32"),
        "a float that does not fit",
    ),
}
SOUND = {
    "negative_left_shift": kernel(f"{EACH} y[i] = -x[i] << 24 >> 3;"),
    "unsigned_wraps": kernel(f"{EACH} y[i] = x[i] * 2654435761u;"),
    "wraps_by_flag": kernel(f"{EACH} y[i] = (x[i] + 2) * 1000000000;", flags=["-fwrapv"]),
    "scratch_input": kernel(f"{COPY} x[0]++;", const=""),
    "c99_inline": kernel(
        f"{EACH} y[i] = twice(x[i]);", before="inline int twice(int v) { return 2 * v; }"
    ),
    "padding": kernel(
        f"struct {{ char a; int b; }} s, t; {EACH} {{ s.a = s.b = x[i]; t = s; y[i] = t.a + t.b; }}"
    ),
    "strings": kernel(f'char t[64]; strcpy(t, "abc"); {EACH} y[i] = x[i] + strlen(t);'),
    "large_calloc": kernel(
        f"int *p = calloc(20000, 4); {EACH} y[i] = x[i] + p[i * 2000]; free(p);"
    ),
    "large_frame": kernel(f"volatile int t[3000000]; {EACH} y[i] = t[i * 99] = x[i];"),
    "waived": kernel(OVER_READ, **WAIVE),
    "waived_write": kernel(f"{COPY} y[n] = 0;", **WAIVE),
}
REST = {
    "unset_local": kernel(f"int sum; {EACH} y[i] = sum += x[i];"),
    "adds_to_output": kernel(f"{EACH} y[i] += x[i];"),
    "waived_elsewhere": kernel(f"{OVER_READ} y[0] += (x[0] + 2) * 1000000000;", **WAIVE),
    "target_only": kernel(
        f"{COPY}\n#ifndef __arm__\n#error\n#endif", reference={"source": "_copy.c"}
    ),
    "registers": kernel(
        f"{COPY} if (sizeof(long) == 8) *(volatile int *)0x40001000 = 1;",
        reference={"source": "_copy.c"},
    ),
    "_copy": kernel(COPY),
    "fast_math": kernel(
        f"{EACH} y[i] = isnan(sqrtf(x[i] - 2)) ? i : -1;",
        x="float32",
        flags=["-ffinite-math-only"],
    ),
}


@pytest.fixture
def run(built_once):
    named = {name: made for name, (made, _) in (FAULTS | UNDEFINED).items()}
    return built_once("host-checks", partial(run_all, named | SOUND | REST, inputs="ones"))


@pytest.mark.parametrize("name", FAULTS | UNDEFINED)
def test_a_finding_has_its_cause_and_line(run, name):
    result, phrase = run.one(name=name), (FAULTS | UNDEFINED)[name][1]
    assert result["status"] == ("fault" if name in FAULTS else "mismatch"), result["message"]
    headline, source = result["message"].splitlines()[0], result["details"]["source"]
    assert phrase in headline and f"{source['file']}:6" in headline
    assert source["file"].startswith(name)


@pytest.mark.parametrize("name", SOUND)
def test_sound_code_passes(run, name):
    result = run.one(name=name)
    assert result["status"] == "pass", result["message"]
    assert result["checks"] == [
        "outputs",
        "calls",
        *["memory"] * ("waived" not in name),
        "undefined",
    ]
    assert not any("did not" in note for note in result["notes"])


def test_an_unset_local_is_traced_to_its_function(run):
    message = run.one(name="unset_local", status="fault")["message"]
    assert "never set, in a local variable of kernel, which starts at unset_local.c:5" in message


def test_adding_to_an_output_is_a_read_of_unset_memory(run):
    assert "read before being written" in run.one(name="adds_to_output", status="fault")["message"]


def test_a_waiver_covers_one_check_and_every_report_gives_its_reason(run):
    assert "signed overflow" in run.one(name="waived_elsewhere", status="mismatch")["message"]
    assert run.one(name="waived")["waived"] == WAIVE["waive"]
    assert "waived: The check `memory` is waived: it reads <ahead> by design" in run.text
    for report in ("junit.xml", "report.html"):
        assert "it reads &lt;ahead&gt; by design" in (run.out / report).read_text()


@pytest.mark.parametrize(("name", "words"), [("target_only", "build"), ("registers", "run")])
def test_a_check_that_could_not_run_is_not_listed(run, name, words):
    result = run.one(name=name)
    assert (result["status"], result["checks"]) == ("pass", ["outputs", "calls"])
    assert f"does not {words} on the host" in result["notes"][0]


def test_the_flag_that_makes_the_difference_is_named(run):
    message = run.one(name="fast_math", status="mismatch")["message"]
    assert "The likely cause is -ffinite-math-only" in message


def test_findings_travel_in_the_bundle(run, tmp_path):
    bundle = shutil.copy(run.out / "bundles/thumbv6m.tar.gz", tmp_path)
    replayed = crossproof(tmp_path, "replay", bundle)
    assert [(r["status"], r["message"], r["checks"]) for r in replayed.results] == [
        (r["status"], r["message"], r["checks"]) for r in run.results
    ]


def test_the_host_alone_checks_a_kernel_that_is_its_own_reference(tmp_path):
    kernels = {"sound": kernel(COPY), "reads_ahead": kernel(OVER_READ)}
    run = run_all(kernels, tmp_path, targets="host", inputs="ones")
    assert run.one(name="sound", status="pass")["checks"][-2:] == ["memory", "undefined"]
    assert "a read past the end of input 0" in run.one(name="reads_ahead")["message"]


def test_valgrind_tracks_origins_only_once_it_has_found_something(tmp_path):
    sound = kernel(f"int *p = realloc(calloc(8, 4), 64); {EACH} y[i] = x[i] + p[i]; free(p);")
    kernels = {"sound": sound, "unset": FAULTS["unset_branch"][0]}
    run = run_all(kernels, tmp_path, "--verbose", "--no-cache", inputs="ones")
    assert run.one(name="sound", status="pass") and run.one(name="unset", status="fault")
    started = [line for line in run.text.splitlines() if "--command-line-only=yes --quiet" in line]
    assert sorted("--track-origins=yes" in line for line in started) == [False, False, True]


def test_undefined_behaviour_that_ends_the_reference_is_a_mismatch_too(tmp_path):
    run = run_all({"divides": kernel(f"{EACH} y[i] = 7 / (x[i] - 1);")}, tmp_path, inputs="ones")
    assert "divides.c:6" in run.one(status="mismatch")["message"]


def test_a_target_is_not_blamed_for_what_is_wrong_on_the_host_too(tmp_path):
    layer = "enum mode { PLAIN }; volatile struct { enum mode mode; int gain; } layer;"
    added = {"right": "0", "everywhere": "1", "on_target": "(sizeof(enum mode) == 1)"}
    sources = {
        f"{name}.c": f"{layer} void kernel(const int *x, int *y) {{ *y = layer.gain + {each}; }}"
        for name, each in added.items()
    }
    reference = {"source": "right.c", "function": "kernel"}
    models = [c_model(name, reference=reference, waive=[]) for name in sources]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    run = crossproof(write_project(tmp_path, config, sources), "test")
    everywhere, on_target = (run.one(name=name)["message"] for name in ("everywhere", "on_target"))
    assert "strict build is wrong too" in everywhere
    assert "short enums" not in everywhere
    assert "strict build is wrong too" not in on_target
    assert "short enums" in on_target
