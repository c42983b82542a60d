"""What `build` takes: C++, headers, assembly, flags and files that change."""

import numpy as np
import pytest

from crossproof.testing import BuildFailed, CallFailed
from tests.calls.targets import on

pytestmark = pytest.mark.slow


def written(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return [folder / name.replace("_", ".") for name in files]


@on("thumbv6m", "hifi4", "host")
def test_cxx(crossproof_target):
    library = crossproof_target.build("sources/shapes.cpp")
    value = [9]
    assert library.divide({"scale": 4, "round": "Up"}, value).value == 4
    assert library["dsp::divide"]({"scale": 2}, value).value == 2
    assert value == [1]
    assert [library.append(0).value for _ in range(2)] == [4, 5]
    with pytest.raises(TypeError, match="a reference cannot be null"):
        library.divide(None, value)
    with pytest.raises(AttributeError, match=r'library\["_ZN3dsp5twiceEf"\]  <float dsp::twice'):
        _ = library.twice
    assert library["_ZN3dsp5twiceEf"](1.25).value == 2.5
    templates = crossproof_target.build("sources/shapes.cpp", expose="dsp::times<3>")
    assert templates.times(a=5).value == 15


@on("thumbv6m", "hifi4", "host")
def test_static_and_inline_functions_can_be_exposed(crossproof_target, tmp_path):
    library = crossproof_target.build("sources/kernels.c", expose=["hidden", "primes"])
    assert (library.hidden(a=1).value, library.primes.read(1)[0]) == (2, 2)
    header = written(tmp_path, clip_h="static inline int clip(int a) { return a > TOP ? TOP : a; }")
    assert crossproof_target.build(header, defines={"TOP": 7}, expose="clip").clip(9).value == 7
    with pytest.raises(BuildFailed, match="For a header, name the functions"):
        crossproof_target.build(header)
    with pytest.raises(BuildFailed, match=r"clop.* undeclared"):
        crossproof_target.build(header, defines=["TOP=7"], expose="clop")


@on("thumbv6m")
def test_assembly_takes_its_prototype_from_a_header(crossproof_target, tmp_path):
    sources = written(
        tmp_path,
        add_h="int add(int a, int b);",
        add_S=".syntax unified\n.global add\n.thumb_func\nadd: adds r0, r0, r1\nbx lr\n",
    )
    call = crossproof_target.build(sources, expose="add").add(2, 3)
    assert (call.value, call.metrics.instructions) == (5, 2)
    with pytest.raises(AttributeError, match="has no prototype"):
        _ = crossproof_target.build(sources).add


@on("thumbv6m", "host")
def test_flags_defines_and_a_file_that_changes(crossproof_target, tmp_path):
    (tmp_path / "include").mkdir()
    written(tmp_path / "include", base_h="#define BASE 100\n")
    text = '#include "base.h"\n#if ON\nint f(void) { return BASE + N; }\n#endif\n'
    source = written(tmp_path, f_c=text)
    flags = "-O3 -flto -g0 -gdwarf-4 -std=c89 -Wall -Werror -Wconversion -pedantic"

    def build(n):
        return crossproof_target.build(source, tmp_path / "include", {"N": n, "ON": True}, flags)

    assert [build(n).f().value for n in (1, 2)] == [101, 102]
    assert build(1) is build(1)
    written(tmp_path, f_c=text.replace("+", "- 0 -"))
    assert build(1).f().value == 99
    written(tmp_path / "include", base_h="#define BASE 200\n")
    assert build(1).f().value == 199


@on("host")
def test_an_overrun_in_code_that_no_sanitizer_sees(crossproof_target, tmp_path):
    text = '__attribute__((no_sanitize("address"))) void put(int *y, int i) { y[i] = 7; }'
    with pytest.raises(CallFailed, match="wrote after `y`"):
        crossproof_target.build(written(tmp_path, f_c=text)).put(np.zeros(4, np.int32), 4)


@on("thumbv6m")
def test_a_missing_function_is_explained_and_expose_does_without_it(crossproof_target, tmp_path):
    text = "void uart(void);\nvoid log_it(void) { uart(); }\nint one(void) { return 1; }\n"
    source = written(tmp_path, f_c=text)
    with pytest.raises(BuildFailed, match=r"build-error on thumbv6m(.|\n)*uart"):
        crossproof_target.build(source)
    assert crossproof_target.build(source, expose="one").one().value == 1


@on("thumbv7em", "cortex-m55")
def test_half_floats(crossproof_target, tmp_path):
    source = written(tmp_path, f_c="__fp16 f(__fp16 *x, __fp16 a) { return *x += a; }")
    library, x = crossproof_target.build(source, flags="-mfp16-format=ieee"), np.ones(1, "f2")
    assert (library.f(x, 0.5).value, x[0]) == (1.5, 1.5)


@on("thumbv6m")
def test_a_critical_section_with_a_large_frame_is_no_fault(crossproof_target, tmp_path):
    text = """
        __attribute__((noinline)) static int inner(int n) {
            volatile char frame[3000];
            return frame[n] = 5;
        }
        int f(int n) {
            __asm__ volatile("cpsid i");
            n = inner(n);
            __asm__ volatile("cpsie i");
            return n;
        }
    """
    assert crossproof_target.build(written(tmp_path, f_c=text)).f(1).value == 5
