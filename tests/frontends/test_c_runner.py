import numpy as np
import pytest

from tests.support import TARGETS, c_model, crossproof, tensor, write_project

FILES = {
    "mix.c": """
        #include "gain.h"
        static void kernel(const short *x, const double *bias, long long *sum, _Bool *positive) {
            *sum = (long long)(*bias * 1000);
            for (int i = 0; i < 6; i++) *sum += gain(x[i]);
            *positive = *sum > 0;
        }
        int main(void) { return 1; }
    """,
    "include/gain.h": "int gain(int x);",
    "lib/gain.c": """
        #include "gain.h"
        _Static_assert(GAIN == 3 && sizeof LABEL == 10 && FROM_FLAGS, "as configured");
        int gain(int x) { return GAIN * x; }
    """,
    "sort.cpp": """
        #include <algorithm>
        #include <vector>
        static const std::vector<float> offsets(8, 0.5f);
        namespace dsp {
        template <int N> void sort(const float (&x)[N], float *y) {
            if constexpr (N > 0) std::transform(x, x + N, offsets.begin(), y, std::plus<>{});
            std::sort(y, y + N);
        }
        }
    """,
    "wrong_type.cpp": "void kernel(const short *x, int *y) { *y = *x; }",
    "twice.c": "void kernel(const int *x, int *y) { *y = *x + *x; }",
    "plain.c": """
        void doubled(const int *x, int *y) { *y = 2 * *x; }
        void tripled(const int *x, int *y) { *y = 3 * *x; }
    """,
    "constant.c": "void kernel(int *y) { *y = 42; }",
    "rounding.c": "void kernel(const int *x, signed char *y) { *y = *x / 2 + sizeof(long) / 4; }",
}
MODELS = [
    c_model(
        "mix.c",
        [tensor("int16", 2, 3), tensor("float64")],
        [tensor("int64"), tensor("bool", 1)],
        sources=["lib/*.c"],
        include_dirs="include",
        defines={"GAIN": 3, "LABEL": '"a b $(c);"'},
        flags="-DFROM_FLAGS",
    ),
    c_model("sort.cpp", [tensor("float32", 8)], [tensor("float32", 8)], function="dsp::sort<8>"),
    c_model("wrong_type.cpp"),
    c_model("twice.c", name="agrees", reference={"source": "plain.c", "function": "doubled"}),
    c_model("twice.c", name="differs", reference={"source": "plain.c", "function": "tripled"}),
    c_model("twice.c", name="misnamed", function="kernle"),
    c_model("twice.c", [], name="too_few"),
    c_model("constant.c", []),
    c_model("rounding.c", outputs=[tensor("int8", 1)], name="one_step", tolerance={"steps": 1}),
    c_model("rounding.c", outputs=[tensor("int8", 1)], name="exact"),
    c_model("twice.c", name="recorded", reference={"outputs": {"seven": "14.npy"}})
    | {"inputs": ["seven.npz"]},
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c") / "a folder, é $x [1]"
    write_project(folder, {"inputs": "random", "models": MODELS}, FILES)
    np.savez(folder / "seven.npz", np.array([7], np.int32))
    np.save(folder / "14.npy", np.array([14], np.int32))
    return crossproof(folder, "test")


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("mix", "pass", ""),
        ("sort", "pass", ""),
        ("agrees", "pass", ""),
        ("constant", "pass", ""),
        ("one_step", "pass", ""),
        ("recorded", "pass", ""),
        ("exact", "mismatch", "off by 1"),
        ("differs", "mismatch", "1 of 1"),
        ("wrong_type", "build-error", "does not fit the dtype"),
        ("misnamed", "build-error", "kernle"),
        ("too_few", "build-error", "too few arguments"),
    ],
)
def test_verdict_on_every_target(run, name, status, words):
    for target in TARGETS:
        result = run.one(name=name, target=target)
        assert (result["status"], words in result["message"]) == (status, True), result["message"]
