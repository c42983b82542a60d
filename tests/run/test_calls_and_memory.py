"""What is checked on the target itself: later calls, the heap, the arena and const inputs."""

import textwrap
from functools import partial

import pytest

from tests.package.kernels import COPY, EACH, kernel, run_all
from tests.support import tier_of

CORES = ["thumbv6m", "hifi4", "riscv32"]
NO_HOST = {"waive": [{"check": "undefined", "reason": "it saves a build"}]}
PLAIN = {"reference": {"source": "_copy.c"}}


def on_target(body, **settings):
    return kernel(f"{COPY} if (sizeof(long) == 4) {{ {body} }}", **NO_HOST, **settings)


BLOCK = "char *volatile p = malloc(10);"
FAULTS = {
    "heap": (
        on_target(f"{BLOCK} ((volatile char *)p)[10] = 1; free(p);"),
        "a write outside the block of 10 bytes",
    ),
    "freed": (
        on_target(f"{BLOCK} free(p); ((volatile char *)p)[9] = 1;"),
        "freed.c:6 in kernel, after it was freed",
    ),
    "arena": (
        on_target("((char *)crossproof_arena(10))[10] = 1;"),
        "after block 0 from crossproof_arena",
    ),
    "changed": (on_target("((int8_t *)x)[7]++;"), "input 0 is declared const, and was changed"),
    "leak": (on_target(BLOCK), "Each call leaves 10 bytes more allocated"),
    "grows": (
        on_target("static char *p; static int size; p = realloc(p, size += 4);"),
        "Each call leaves 4 bytes more allocated",
    ),
}
SOUND = {
    "history": on_target(
        "static void *last[20]; static int at; free(last[at]);"
        "last[at] = malloc(9); at = (at + 1) % 20;"
    ),
    "lazy": on_target("static void *volatile table; if (!table) table = malloc(100);"),
    "filter": kernel(f"static int s; {EACH} y[i] = s = s / 2 + x[i];", **NO_HOST),
}
STALE = kernel(
    f"static int kept[8], has; if (!has++) {EACH} kept[i] = x[i]; {EACH} y[i] = kept[i];",
    **PLAIN,
    **NO_HOST,
)
READS_FREED = on_target("int *volatile p = calloc(8, 4); free(p); y[0] += p[5];")


@pytest.fixture(params=CORES)
def one(request, built_once):
    cores = tier_of(request.param, CORES)
    kernels = {name: made for name, (made, _) in FAULTS.items()} | SOUND
    kernels |= {"stale": STALE, "reads_freed": READS_FREED, "_copy": kernel(COPY)}
    run = built_once(f"calls-{cores[0]}", partial(run_all, kernels, inputs="random", targets=cores))
    return lambda name: run.one(name=name, target=request.param)


@pytest.mark.parametrize("name", FAULTS)
def test_code_that_only_the_target_compiles_is_checked_there(one, name):
    assert one(name)["status"] == "fault", one(name)["message"]
    assert FAULTS[name][1] in one(name)["message"].splitlines()[0]


@pytest.mark.parametrize("name", SOUND)
def test_state_that_is_kept_on_purpose_passes(one, name):
    assert (one(name)["status"], one(name)["calls"]) == ("pass", 3), one(name)["message"]


def test_a_stale_result_is_wrong_from_the_second_call(one):
    assert one("stale")["message"].startswith(
        "The first call is right, and a later one is not: call 2"
    )


def test_a_read_of_freed_memory_gives_other_outputs(one):
    assert one("reads_freed")["status"] == "mismatch"
    assert "to a use after free" in one("reads_freed")["message"]


def test_inspecting_the_heap_leaves_its_metric_alone(one):
    assert one("lazy")["metrics"]["heap"] == 8 + 104


@pytest.mark.slow
def test_metrics_are_one_calls_and_a_long_model_gets_fewer(tmp_path):
    once = {"waive": [{"check": "calls", "reason": "to compare with"}]}
    body = f"{COPY} crossproof_arena(100); for (volatile int i = 0; i < %d; i++);"
    kernels = {
        "short": kernel(body % 99),
        "once": kernel(body % 99, **once),
        "long": kernel(body % 50e6),
    }
    run = run_all(kernels, tmp_path, inputs="random")
    assert run.one(name="short")["metrics"] == run.one(name="once")["metrics"]
    long = run.one(name="long", status="pass")
    assert 250e6 < long["metrics"]["instructions"] < 500e6
    assert long["notes"] == [
        "2 of 3 calls ran: no further call starts after 500,000,000 instructions."
    ]


@pytest.mark.parametrize("alignment", [1, 4, 64])
def test_a_buffer_has_exactly_its_alignment(built_once, alignment):
    def aligned(to):
        spec = {"dtype": "int8", "shape": [8], "alignment": to}
        test = f"(uintptr_t)x % {2 * to} != {to} || (uintptr_t)y % {2 * to} != {to}"
        signature = {"inputs": [spec], "outputs": [spec]}
        return kernel(f"if ({test}) abort(); {COPY}", y="int8", signature=signature, **NO_HOST)

    kernels = {f"to{each}": aligned(each) for each in (1, 4, 64)}
    run = built_once("aligned", partial(run_all, kernels, inputs="ones"))
    assert run.one(name=f"to{alignment}")["status"] == "pass", run.text


DOUBLING = """
    import json, pathlib, sys
    from crossproof import records
    for folder in map(pathlib.Path, sys.argv[2:]):
        job = json.loads((folder / "job.json").read_text())
        for source, result in zip(job["inputs"], job["outputs"]):
            (x,) = records.decode_tensors((folder / source).read_bytes())
            assert x.any()
            (folder / result).write_bytes(records.encode([x.astype("int32") * 2]))
        (folder / "answer.json").write_text(json.dumps({"name": "it", **json.loads(sys.argv[1])}))
"""


@pytest.mark.slow
def test_a_reference_command_that_knows_nothing_of_calls_or_edges_still_serves(tmp_path):
    (tmp_path / "doubling.py").write_text(textwrap.dedent(DOUBLING))
    runners = {
        name: {"extends": "c", "reference": ["${python}", "doubling.py", answer]}
        for name, answer in {"forgets": "{}", "follows": '{"follows_calls": true}'}.items()
    }
    adding = kernel(f"static int s; {EACH} y[i] = 2 * x[i] + s; s++;", runner=list(runners))
    run = run_all({"adding": adding}, tmp_path, define={"runners": runners})
    assert run.one(runner="follows", inputs="random")["status"] == "mismatch"
    message = run.one(runner="forgets", inputs="random", status="mismatch")["message"]
    assert "the model keeps state" in message and '"follows_calls": true' in message
    assert "Left out" in run.one(runner="forgets", inputs="edges", status="skip")["message"]
