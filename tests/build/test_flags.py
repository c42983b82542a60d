"""Which code a model's, a runner's and a target's flags reach, and when."""

import pytest

from crossproof.plan import flags
from tests.build.own.engines import ENGINE
from tests.support import c_model, crossproof, tensor, write_project

pytestmark = pytest.mark.slow
# Right only where the header came first.
CONFIGURED = """
    void kernel(const int *x, int *y) {
    #ifdef FACTOR
        *y = *x * FACTOR;
    #else
        *y = -1;
    #endif
    }
"""
GUARDED = """
    #include <math.h>
    #include <string.h>
    static int by_bits(float v) { unsigned b; memcpy(&b, &v, 4); return b << 1 > 0xff000000u; }
    void broken(const float *x, int *y) { *y = !!isnan(logf(-*x)); }
    void right(const float *x, int *y) { *y = by_bits(logf(-*x)); }
    void kernel(const float *x, int *y) { broken(x, y); }
"""
# As in TFLite Micro: with exceptions on, `new` needs the private `delete`.
FIRMWARE = """
    #include <new>
    class Op { static void operator delete(void *) {} public: int factor = 3; };
    alignas(Op) static char arena[sizeof(Op)];
    static int factor() { return (new (arena) Op)->factor; }
    #if defined(__cpp_exceptions) || defined(__cpp_rtti) || defined(__cpp_threadsafe_static_init)
    #error not built as firmware
    #endif
"""
HOSTED = """
    #include <stdexcept>
    static int factor() { try { throw std::range_error("3"); } catch (std::exception &e) {
        return *e.what() - '0'; } }
"""
TIMES_FACTOR = "void kernel(const int *x, int *y) { *y = *x * factor(); }"
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nadd_library(engine engine.cpp)"
FILES = {
    "config.h": "#define FACTOR 3\ntypedef int factor_type;\nstatic void unused(int never) {}\n",
    "include/nested.h": "#define FACTOR 3\n",
    "configured.c": CONFIGURED,
    "configured.cpp": CONFIGURED,
    "caller.c": "void inner(const int *, int *); void kernel(int *x, int *y) { inner(x, y); }",
    "inner.c": CONFIGURED.replace("kernel", "inner"),
    "empty.S": "",
    "triple.c": "void kernel(const int *x, int *y) { *y = 3 * *x; }",
    "guarded.c": GUARDED,
    "guarded_copy.c": GUARDED,
    "declared.h": "void kernel(const float *x, int *y);",
    "narrow.c": "enum e { A }; void kernel(const int *x, int *y) { *y = sizeof(enum e); }",
    "needy.c": """
        #include <nested.h>
        _Static_assert(__STDC_VERSION__ == 201710 && ONE && TWO, "as configured");
        void kernel(const int *x, factor_type *y) { *y = *x * FACTOR; }
    """,
    "options.rsp": "-DTWO -ffast-math",
    "firmware.cpp": FIRMWARE + TIMES_FACTOR,
    "throwing.cpp": HOSTED + TIMES_FACTOR,
    "casting.cpp": """
        struct A { virtual ~A() {} }; struct B : A { int factor = 3; };
        static int factor() { B b; A *volatile a = &b; return dynamic_cast<B *>(a)->factor; }
    """
    + TIMES_FACTOR,
    "m.any": "",
    "firmware/CMakeLists.txt": CMAKE,
    "firmware/engine.cpp": FIRMWARE + "#define ANSWER factor() * FACTOR" + ENGINE,
    "hosted/CMakeLists.txt": CMAKE,
    "hosted/engine.cpp": HOSTED + "#define ANSWER factor() * 3" + ENGINE,
}
RUNNERS = {
    "forcing": {"extends": "c", "suffixes": [], "flags": ["-Iinclude", "-include", "nested.h"]},
    "forcing-c": {"extends": "c", "suffixes": [], "flags": ["-include", "config.h"]},
    "firmware": {"cmake": {"folder": "firmware", "target": "engine"}, "flags": "-include config.h"},
    "hosted": {"cmake": {"folder": "hosted", "target": "engine"}},
}


def tripling(path, **settings):
    return c_model(path, reference={"source": "triple.c", "sources": []}, **settings)


def guarded(function, reference, path="guarded.c", **settings):
    settings |= {"function": function, "reference": reference, "flags": ["-ffast-math"]}
    return c_model(path, [tensor("float32", 1)], **settings)


def any_model(**settings):
    signature = {"inputs": [tensor("int32", 1)], "outputs": [tensor("int32", 1)]}
    return {"path": "m.any", "runner": "firmware", "signature": signature, **settings}


BY_SOURCE = {"source": "guarded_copy.c", "function": "broken"}
NEEDS = ["-DONE", "-I", "include", "-includeconfig.h", "-std=c17", "@options.rsp", "-mthumb"]
PASSING = {
    "include": tripling("configured.c", flags=["-include", "config.h"]),
    "include_cxx": tripling("configured.cpp", flags=["-include", "config.h"]),
    "joined": tripling("configured.c", flags=["-includeconfig.h"]),
    "long": tripling("configured.c", flags=["--include=config.h"]),
    "wrapped": tripling("configured.c", flags=["-Wp,-include,config.h"]),
    "one_string": tripling("configured.c", flags="-O1 -include nested.h -I include"),
    "imacros": tripling("configured.cpp", flags=["-imacros", "config.h"]),
    "by_runner": tripling("configured.cpp", runner="forcing"),
    "by_runner_in_sources": tripling("caller.c", runner="forcing-c", sources=["{inner.c,empty.S}"]),
    "right": guarded("right", BY_SOURCE),
    "needy_reference": c_model("triple.c", flags=NEEDS, reference={"source": "needy.c"}),
    "own_flags": c_model("narrow.c", flags="-fshort-enums", reference={"flags": "-fshort-enums"}),
    "firmware": c_model("firmware.cpp"),
    "throwing_reference": c_model("triple.c", reference={"source": "throwing.cpp"}),
    "casting_reference": c_model("triple.c", reference={"source": "casting.cpp"}),
    "firmware_cmake": any_model(),
    "hosted_cmake_reference": any_model(reference={"runner": "hosted"}),
}
MISMATCHING = {
    "no_header": tripling("configured.c"),
    "by_source": guarded("broken", BY_SOURCE),
    "by_function": guarded("kernel", {"function": "broken"}),
    "by_sources": guarded(
        "kernel", {"sources": "guarded_copy.c"}, "declared.h", sources="guarded.c"
    ),
    "by_runner_name": guarded("broken", {"runner": "c"}),
    "by_flags": guarded("broken", {"flags": []}),
    "short_enums": c_model("narrow.c", flags="-fshort-enums", reference={"source": "narrow.c"}),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = [model | {"name": name} for name, model in (PASSING | MISMATCHING).items()]
    models.append(c_model("throwing.cpp"))
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    folder = tmp_path_factory.mktemp("flags")
    return crossproof(
        write_project(folder, config | {"define": {"runners": RUNNERS}}, FILES), "test"
    )


@pytest.mark.parametrize("name", [*PASSING, *MISMATCHING])
def test_verdict(run, name):
    result = run.one(name=name)
    assert result["status"] == ("pass" if name in PASSING else "mismatch"), result["message"]


def test_bare_metal_still_has_no_exceptions(run):
    result = run.one(name="throwing")
    assert (result["status"], "exceptions" in result["message"]) == ("build-error", True)


def test_a_targets_forced_header_reaches_the_model_and_spares_the_start_up_code(tmp_path):
    target = {"extends": "thumbv6m", "toolchains": {"open": {"flags+": ["-include", "config.h"]}}}
    config = {
        "targets": ["board"],
        "inputs": ["ones"],
        "models": [tripling("configured.c", name="c"), tripling("configured.cpp", name="cxx")],
        "define": {"targets": {"board": target}},
    }
    run = crossproof(write_project(tmp_path, config, FILES), "test")
    assert (run.status, len(run.results)) == (0, 2), run.text


def test_a_forced_header_is_in_the_caches_key(tmp_path):
    spellings = {"a": ["-include", "nested.h"], "b": ["-includenested.h"], "c": "-imacros nested.h"}
    models = [
        tripling("src/configured.c", name=name, flags=each, include_dirs="include")
        | {"reference": {"source": "src/triple.c"}}
        for name, each in spellings.items()
    ]
    files = {f"src/{name}": FILES[name] for name in ("configured.c", "triple.c")}
    write_project(tmp_path, {"targets": ["host"], "inputs": ["ones"], "models": models}, files)
    (tmp_path / "include").mkdir()
    # The last hides the others: the compiler looks first where it runs.
    for header, factor in (("include/nested.h", 2), ("include/nested.h", 3), ("nested.h", 4)):
        (tmp_path / header).write_text(f"#define FACTOR {factor}\n")
        assert crossproof(tmp_path, "test").statuses() == {"pass" if factor == 3 else "mismatch"}


def test_what_a_reference_takes_of_a_models_flags(tmp_path):
    kept = "-D A -UB -isystem -O3 -iquotex -imacros m.h -std=c99 -fwrapv -L lib -lm -cl-std=CL2.0"
    dropped = (
        "-Ofast -funsigned-char -fsingle-precision-constant -ffp-contract=fast -march=native "
        "-Xlinker -lwrapped -Wl,--wrap=expf -Werror -T x.ld -cl-fast-relaxed-math @missing"
    )
    assert flags.for_reference(f"{dropped} {kept}".split(), tmp_path) == tuple(kept.split())
