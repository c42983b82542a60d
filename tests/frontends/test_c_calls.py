"""`arguments`, `by_value`, `returned` and `success`, on the real compilers and QEMU."""

import numpy as np
import pytest

from tests.support import TARGETS, UNCHECKED, crossproof, in_process, tensor, write_project

LIBRARY = """
    #include <stdbool.h>
    #include <stddef.h>
    #include <stdint.h>
    typedef enum { FINE, SIZE_ERROR = -3 } status;
    typedef enum { UP, DOWN } rounding;
    typedef struct { int offset; } instance;
    static const instance plus_seven = {7};
    #define HALF 0.5
    #define ON_TARGET (sizeof(void *) == 4)

    status middle(const instance *s, const int16_t *x, float scale, int8_t gain, int32_t *y,
                  size_t n, void *scratch, rounding mode, bool exact) {
        if (scratch || mode != DOWN || !exact) return SIZE_ERROR;
        while (n--) y[n] = (int32_t)(x[n] * scale) * gain + s->offset;
        return FINE;
    }
    int64_t dot(const int16_t *x, int n) { return n ? x[n - 1] * 1000000LL + dot(x, n - 1) : 0; }
    int64_t wrong_dot(const int16_t *x, int n) { return dot(x, n - ON_TARGET); }
    status on_target(const int16_t *x, int32_t *y) {
        *y = *x;
        return ON_TARGET ? SIZE_ERROR : FINE;
    }
    int64_t anywhere(const int16_t *x, int32_t *y) { *y = *x; return -5000000000; }
    int at_the_edge(const int16_t *x, int32_t *y) { *y = *x; return *x == INT16_MIN; }
    int fine(const int16_t *x, int32_t *y) { *y = *x; return 0; }
    float real(const int16_t *x, int32_t *y) { *y = *x; return 0.5f; }
    void nothing(const int16_t *x, int32_t *y) { *y = *x; }
    void scribble(int n, int32_t *y, const int16_t *x) { *y = *x + n; *(int16_t *)x ^= 1; }
    void scratch(const int32_t *z, int32_t *y, int16_t *x) { *y = *x + !z; *x ^= 1; }
    #define TAKES(name, type) void name(const int16_t *x, int32_t *y, type v) { *y = *x; (void)v; }
    TAKES(int8, int8_t) TAKES(integer, int) TAKES(size, size_t) TAKES(single, float)
    TAKES(flag, bool) TAKES(pointer, const int *) TAKES(mode, rounding) TAKES(wide, int64_t)
    TAKES(unsigned_wide, uint64_t)
"""
X, Y = tensor("int16", 1) | {"name": "x"}, tensor("int32", 1) | {"name": "y"}
ROW = tensor("int16", 3) | {"name": "x"}
SUM = tensor("int64") | {"returned": True}


def model(name, suffix, function, inputs=(X,), outputs=(Y,), settings=None, **keys):
    return {
        "path": f"library.{suffix}",
        "name": f"{name}-{suffix}",
        "function": function,
        "signature": {"inputs": list(inputs), "outputs": list(outputs), **keys},
        "waive": UNCHECKED,
    } | (settings or {})


def middle(suffix):
    """Against outputs worked out here, since the host would share a wrong order or value."""
    gain = tensor("int8") | {"name": "gain", "by_value": True}
    return model(
        "middle",
        suffix,
        "middle",
        [gain, ROW],
        [tensor("int32", 3) | {"name": "y"}],
        {"inputs": "given.npz", "reference": {"outputs": {"given": "y.npy"}}},
        arguments=["&plus_seven", "x", 0.5, "gain", "y", 3, None, "DOWN", True],
        success="FINE",
    )


def run_models(folder, models, targets):
    config = {"targets": targets, "inputs": "random", "models": models}
    write_project(folder, config, {"library.c": LIBRARY, "library.cpp": LIBRARY})
    np.savez(folder / "given.npz", x=np.int16([2, -40, 600]), gain=np.int8(-3))
    np.save(folder / "y.npy", np.int32([4, 67, -893]))
    return crossproof(folder, "test")


@pytest.fixture(scope="module")
def run(built_once):
    models = [
        middle("c"),
        model("on_target", "c", "on_target", success="FINE"),
        model("too_large", "c", "int8", arguments=["x", "y", 300]),
    ]
    return built_once("c-calls", lambda folder: run_models(folder, models, ["thumbv6m"]))


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("middle-c", "pass", ""),
        ("on_target-c", "error", "on_target returned -3, and `success` is FINE (0)."),
        ("too_large-c", "build-error", "`arguments` has 300 here"),
    ],
)
def test_verdict(run, name, status, words):
    result = run.one(name=name)
    assert (result["status"], words in result["message"]) == (status, True), result["message"]


def by_value(dtype):
    return tensor(dtype) | {"name": "v", "by_value": True}


# The function, its last argument, and whether that suits it.
LAST_ARGUMENTS = [
    *(("int8", each, True) for each in (-128, 127, 0, by_value("int8"), by_value("bool"))),
    *(("int8", each, False) for each in (128, -129, by_value("uint8"), by_value("int32"))),
    *(("integer", each, True) for each in ("DOWN", "0x7fffffff", by_value("int32"))),
    *(("integer", each, False) for each in (0.5, 2**31, None, "HALF", by_value("float32"))),
    ("integer", tensor("int32") | {"name": "v"}, False),
    *(("size", each, True) for each in (0, "17u", by_value("uint32"))),
    *(("size", each, False) for each in (-1, by_value("int32"))),
    *(("single", each, True) for each in (0.1, "0.1f", -3, 0, "HALF", by_value("float32"))),
    *(("single", each, False) for each in (1e40, 2**24 + 1, None, by_value("float64"))),
    *(("flag", each, True) for each in (False, 1, by_value("bool"))),
    *(
        ("flag", each, False)
        for each in (2, 0.5, by_value("uint8"), tensor("bool") | {"name": "v"})
    ),
    ("pointer", None, True),
    *(("pointer", each, False) for each in (0, 1, 3, by_value("int32"))),
    ("mode", "DOWN", True),
    ("mode", 0.5, False),
    ("wide", -(2**63), True),
    ("unsigned_wide", 2**64 - 1, True),
]


def with_last(index, suffix, function, last, settings=None):
    is_tensor = isinstance(last, dict)
    inputs, arguments = [X, last] if is_tensor else [X], ["x", "y", "v" if is_tensor else last]
    return model(index, suffix, function, inputs, settings=settings, arguments=arguments)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["c", "cpp"])
def test_an_argument_that_does_not_suit_its_parameter_does_not_build(tmp_path, suffix):
    strict = {"flags": "-Wall -Wextra -Wpedantic -Werror"}
    models = [
        with_last(index, suffix, function, last, strict if suits else None)
        for index, (function, last, suits) in enumerate(LAST_ARGUMENTS)
    ]
    run = run_models(tmp_path, models, ["thumbv6m"])
    results = [run.one(name=each["name"]) for each in models]
    wrong = [
        (row, result["status"], result["message"])
        for row, result in zip(LAST_ARGUMENTS, results, strict=True)
        if result["status"] != ("pass" if row[2] else "build-error")
        or not (row[2] or "`arguments`" in result["message"] or " v is passed" in result["message"])
    ]
    assert not wrong


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["c", "cpp"])
def test_statuses_returned_values_and_const_inputs_on_every_target(tmp_path, suffix):
    checked, erring = {"waive": []}, {"reference": {"function": "anywhere"}}
    narrow, z = tensor("int32") | {"returned": True}, tensor("int32", 1) | {"name": "z"}
    wanted = [
        (middle(suffix), "pass", ""),
        (model("ignored", suffix, "on_target"), "pass", ""),
        (model("short", suffix, "wrong_dot", [ROW], [SUM], arguments=["x", 3]), "mismatch", ""),
        (model("fine", suffix, "fine", settings=checked, success=0), "pass", ""),
        (model("dot", suffix, "dot", [ROW], [SUM], checked, arguments=["x", 3]), "pass", ""),
        (
            model("target", suffix, "on_target", success=0),
            "error",
            "returned -3, and `success` is 0",
        ),
        (model("any", suffix, "anywhere", settings=checked, success=0), "error", "-5000000000"),
        (model("reference", suffix, "fine", settings=erring, success=0), "error", "The reference"),
        (
            model("edge", suffix, "at_the_edge", settings={"inputs": "edges"}, success=0),
            "error",
            "at_the_edge returned 1",
        ),
        (model("void", suffix, "nothing", success=0), "build-error", "needs a return value"),
        (model("real", suffix, "real", success=0), "build-error", "returns an integer"),
        (model("typo", suffix, "fine", success="FIEN"), "build-error", "the value of `success`"),
        (
            model("narrow", suffix, "dot", [ROW], [narrow], arguments=["x", 3]),
            "build-error",
            "hold",
        ),
        (with_last("quiet", suffix, "int8", 300, {"flags": "-w"}), "build-error", "300"),
        (model("plain", suffix, "integer", [X, X], [Y]), "build-error", "y is passed as a pointer"),
        (
            model("scribble", suffix, "scribble", settings=checked, arguments=[2, "y", "x"]),
            "fault",
            "input 0 (x) is declared const",
        ),
        (model("scratch", suffix, "scratch", [X, z], [Y], checked, arguments=[*"zyx"]), "pass", ""),
    ]
    run = run_models(tmp_path, [each for each, _, _ in wanted], TARGETS)
    wrong = [
        (result["id"], result["status"], result["message"])
        for each, status, words in wanted
        for result in run.select(name=each["name"])
        if result["status"] != status or words not in result["message"]
    ]
    assert not wrong


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"arguments": ["x", "why", 3]}, "`arguments` lacks the tensor 'y'"),
        ({"arguments": ["x", "y", "3 +"]}, "'3 +' is neither a number nor a name"),
        ({"arguments": ["x", "y", "&y"]}, "Write 'y'"),
        ({"arguments": ["x", "y", "010"]}, "octal"),
        ({"arguments": ["x", "y", 2**64]}, "no C integer holds"),
        ({"arguments": ["x", "y", "${N}"]}, "the model has no `sweep`"),
        ({"arguments": ["y"], "inputs": [tensor("int8")]}, "Give each one a `name`"),
        ({"arguments": ["x"], "outputs": [X]}, "two tensors are called 'x'"),
        ({"inputs": [ROW | {"by_value": True}]}, "Give it `shape: []`"),
        ({"inputs": [by_value("float16")]}, "no standard C type"),
        ({"inputs": [X | {"byvalue": True}]}, "Did you mean 'by_value'?"),
        ({"outputs": [SUM], "success": 0}, "a function returns one value"),
        ({"success": None}, "give a whole number, or a C name"),
        ({"success": "0 || 1"}, "neither a number nor a name"),
        ({"sucess": 0}, "Did you mean 'success'?"),
        ({"success": 0, "settings": {"runner": "opencl"}}, "opencl does not use `success`"),
    ],
)
def test_a_signature_that_is_no_call_is_refused(tmp_path, keys, words):
    write_project(tmp_path, {"models": [model("m", "c", "fine", **keys)]}, {"library.c": ""})
    run = in_process(tmp_path, "test")
    assert (run.status, words in run.text, "crossproof.yaml:" in run.text) == (2, True, True), (
        run.text
    )
