"""The runner's command line, on the host, with the platform that needs only a C library."""

import struct
import subprocess

import ml_dtypes
import numpy as np
import pytest

from crossproof import records

TENSORS = [
    np.array([[0.1, -0.0, np.inf], [np.nan, 1e-45, 3]], np.float32),
    np.array([-128, 0, 127], np.int8),
    np.array([-1.5, 6e-8, 65504, -np.inf], np.float16),
    np.array(-2.5, ml_dtypes.bfloat16),
    np.array([0.1], np.float64),
    np.array([-(2**63)], np.int64),
    np.array([2**64 - 1], np.uint64),
    np.array([True, False]),
    np.zeros((0, 5), np.uint8),
    np.array([-2], np.int16),
    np.array([65535], np.uint16),
    np.array([-3], np.int32),
    np.array([2**32 - 1], np.uint32),
]
STREAM = records.encode(TENSORS)


@pytest.fixture(scope="module")
def program(build_for_host):
    return build_for_host(
        "runners/harness/*.c",
        "targets/common/hosted/*.c",
        "tests/targets/programs/echo_engine.c",
        flags=["-std=c99", "-pedantic"],
    )


@pytest.fixture
def runner(program, tmp_path):
    def run(*arguments, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True)
        written = tmp_path / "out"
        done.stream = records.decode(written.read_bytes() if written.exists() else b"")
        return done

    return run


def test_every_type_comes_back_byte_for_byte(runner):
    done = runner("--inputs", "given", "--outputs=out", given=STREAM)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert done.stream.complete
    assert records.encode(done.stream.tensors) == STREAM
    assert done.stream.metrics == {"arena": 123}
    assert not done.stream.trace


def test_each_call_is_run_in_turn_and_unknown_records_are_skipped(runner):
    stream = records.encode_calls([TENSORS, [np.ones_like(each) for each in TENSORS], TENSORS])
    given = stream[:8] + struct.pack("<II3s", 99, 3, b"new") + stream[8:]
    done = runner("--inputs=given", "--outputs=out", "--prefill=one", given=given, one=STREAM)
    assert (done.returncode, done.stream.complete) == (0, True), done.stderr
    assert records.encode_calls(done.stream.calls) == stream


def test_a_later_call_must_have_every_input(runner):
    done = runner("--inputs=given", given=records.encode_calls([TENSORS, TENSORS[:1]]))
    assert (done.returncode, "holds 1 tensors" in done.stderr) == (2, True)


def test_inputs_are_ones_by_default(runner):
    ones = [np.ones_like(each) for each in TENSORS]
    assert records.encode(runner("--outputs=out").stream.tensors) == records.encode(ones)


def test_outputs_are_printed_by_default(runner):
    printed = runner("--inputs=given", given=STREAM).stdout
    for expected in [
        "output 0: float32[2, 3]\n  0.100000001 -0 inf nan 1.40129846e-45 3\n",
        "output 1: int8[3]\n  -128 0 127\n",
        "output 2: float16[4]\n  -1.5 5.9605e-08 65504 -inf\n",
        "output 3: bfloat16[]\n  -2.5\n",
        "output 4: float64[1]\n  0.10000000000000001\n",
        "output 5: int64[1]\n  -9223372036854775808\n",
        "output 6: uint64[1]\n  18446744073709551615\n",
        "output 7: bool[2]\n  1 0\noutput 8: uint8[0, 5]\noutput 9: int16[1]\n  -2\n",
    ]:
        assert expected in printed


def test_unwritten_outputs_keep_the_prefill_where_it_fits(runner):
    prefill = records.encode([TENSORS[1], TENSORS[0], TENSORS[2]])
    done = runner("--method=idle", "--prefill=given", "--outputs=out", given=prefill)
    held = [each.tobytes() for each in done.stream.tensors[:4]]
    assert held == [b"\xff" * 24, b"\xa5" * 3, TENSORS[2].tobytes(), b"\xff" * 2]


def test_the_engine_gets_the_model(runner):
    assert runner("--model_path=m", "--outputs=out", m=b"weights").stdout == "model: weights\n"


def test_trace_adds_intermediate_tensors(runner):
    ((number, tensor),) = runner("--trace", "--outputs=out").stream.trace
    assert (number, tensor.tolist()) == (77, [1, 1, 1])
    assert "trace 77: int8[3]\n  1 1 1\n" in runner("--trace").stdout


def test_positions_thin_out(runner):
    positions = runner("--method=wander", "--outputs=out").stream.positions
    assert positions[0] == records.Position(pc=0x10, caller=0x20, layer=0)
    assert len(positions) < 250
    assert positions[-1].layer > 90_000


def test_help_lists_the_flags(runner):
    done = runner("--help")
    assert done.returncode == 0
    assert "--model_path=FILE" in done.stdout


@pytest.mark.parametrize(
    ("method", "ending"),
    [("copy-too-much", " output=1 side=after\n"), ("write-before", " input=11 side=before\n")],
)
def test_an_overrun_is_a_fault(runner, method, ending):
    done = runner(f"--method={method}", "--outputs=out")
    assert (done.returncode, done.stream.complete) == (70, False)
    assert done.stderr.startswith("\ncrossproof-fault: cause=buffer-overrun pc=0x0 ")
    assert done.stderr.endswith(ending)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("refuse", "no method refuse"),
        ("drop-failure", "this went wrong"),
        ("fail-silently", "crossproof_engine_run returned 5"),
        ("bad-signature", "the engine's input 1 is dtype 8 of rank 1"),
        ("greedy", "out of memory: the engine's arena needs"),
    ],
)
def test_an_engine_failure_is_status_1(runner, method, message):
    done = runner(f"--method={method}", "--outputs=out")
    assert (done.returncode, done.stream.complete) == (1, False)
    assert f"crossproof: {message}" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input=x"], "unknown argument '--input=x'"),
        (["--inputs"], "--inputs needs a value"),
        (["--inputs", "--trace"], "--inputs needs a value"),
        (["--method=a", "--method=b"], "--method is given twice"),
        (["--inputs=missing"], "cannot open missing: No such file"),
        (["--model_path=."], ". is empty or cannot be read"),
        (["--outputs=no/folder"], "cannot create no/folder"),
        (["--outputs=/dev/full"], "cannot write /dev/full"),
    ],
)
def test_bad_usage_is_status_2(runner, arguments, message):
    done = runner(*arguments)
    assert done.returncode == 2
    assert done.stderr.startswith(f"crossproof: {message}")


BAD_INPUTS = {
    "does not start with XPROOF1": b"\x93NUMPY",
    "stops before its end marker": STREAM[:-1],
    "bytes follow its end marker": STREAM + b"\0",
    "holds 12 tensors, but the model takes 13": records.encode(TENSORS[:-1]),
    "holds 14 tensors, but the model takes 13": records.encode([*TENSORS, TENSORS[0]]),
    "is float32[3, 2], but the model takes float32[2, 3]": records.encode([TENSORS[0].T]),
    "is int32[2, 3], but the model takes float32[2, 3]": records.encode([np.ones((2, 3), "i4")]),
    "length does not suit its type": STREAM[:12] + b"\xff" + STREAM[13:],
}


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_inputs_that_do_not_fit_are_refused(runner, message):
    done = runner("--inputs=given", "--outputs=out", given=BAD_INPUTS[message])
    assert (done.returncode, done.stream.complete) == (2, False)
    assert message in done.stderr
