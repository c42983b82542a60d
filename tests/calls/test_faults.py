"""A call that goes wrong says why, and the next one starts sound."""

import numpy as np
import pytest

from crossproof.testing import CallFailed
from tests.calls.targets import on
from tests.support import crossproof

CHIPS = ("thumbv6m", "hifi4", "vision")
everywhere = on(*CHIPS, "host")
AT = "tests/calls/sources/faulty.c"


def failure(faulty, function, *arguments, status="fault"):
    assert faulty.count().value == 1
    with pytest.raises(CallFailed) as failed:
        function(*arguments)
    assert failed.value.status == status, failed.value
    assert faulty.count().value == 1
    return failed.value


def replayed(bundle, target):
    native = ["--allow-native"] * (target.name == "host")
    return crossproof(bundle.parent, "replay", bundle, *native).one()


@everywhere
@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("side", ["after", "before"])
def test_a_write_outside_an_array(faulty, crossproof_target, size, side):
    y = np.zeros(16, np.int32)[4 : 4 + size]
    bounds = (0, size + 1) if side == "after" else (-1, size)
    said = str(failure(faulty, faulty.fill, y, *bounds))
    assert f"in fill(y=int32[{size}], from={bounds[0]}, to={bounds[1]})" in said
    if crossproof_target.name == "host":
        where = "past the end" if side == "after" else "before the start"
        assert f"a write {where} of `y`, at {AT}:10 in fill" in said
    else:
        assert f"Buffer overrun: the function wrote {side} `y`." in said


@everywhere
def test_a_write_outside_an_array_in_a_struct(faulty):
    assert "`ctx.buf`" in str(failure(faulty, faulty.scratch, {"buf": np.zeros(5, np.int8)}, 5))


@everywhere
@pytest.mark.parametrize("index", [-80, 4 * 1024 + 3000])
def test_a_write_that_is_rows_out(faulty, index):
    assert "`y`" in str(
        failure(faulty, faulty.fill, np.zeros((4, 1024), np.int32), index, index + 1)
    )


@everywhere
def test_an_earlier_and_longer_slice_hides_no_overrun(faulty):
    y = np.zeros(8, np.int32)
    faulty.fill(y, 0, 8)
    failure(faulty, faulty.fill, y[:4], 0, 5)


@everywhere
def test_a_write_to_a_const_array(faulty):
    x = np.zeros(1, np.int32)
    assert "`x` is declared const, and was changed" in str(failure(faulty, faulty.scribble, x))
    assert x[0] == 0


@everywhere
def test_crashes_have_their_line(faulty, crossproof_target):
    assert f"at {AT}:21 in jump" in str(failure(faulty, faulty.jump, None))
    crossproof_target.reset()
    assert f"failed assertion at {AT}:22 in insist" in str(failure(faulty, faulty.insist, 0))
    crossproof_target.reset()
    assert "recurse calls itself until the stack" in str(failure(faulty, faulty.recurse, 0))
    crossproof_target.reset()
    assert "exited with status 0" in str(failure(faulty, faulty.leave, status="error"))


@pytest.mark.slow
@on("thumbv6m", "hifi4", "host")
def test_a_hang(faulty):
    said = str(failure(faulty, faulty.spin, [0], status="timeout"))
    assert "did not finish in 3 s" in said
    assert f"spinning at {AT}:26 in spin" in said


@pytest.mark.slow
@on("host")
def test_the_host_has_the_sanitizers(faulty, crossproof_target):
    x = np.zeros(3, np.int32)
    assert "a read past the end of `x`" in str(failure(faulty, faulty.peek, x, 3))
    crossproof_target.reset()
    assert "it reaches offset 4,000" in str(failure(faulty, faulty.peek, x, 1000))
    crossproof_target.reset()
    said = str(failure(faulty, faulty.add, 2**31 - 1, 1, status="mismatch"))
    assert f"signed overflow at {AT}:20 in add" in said
    waived = crossproof_target.build("sources/faulty.c", waive={"undefined": "it wraps"})
    assert waived.add(2**31 - 1, 1).value == -(2**31)
    failure(waived, waived.peek, x, 3)


@on("thumbv6m", "hifi4", "host")
def test_a_failed_call_is_replayed_from_its_bundle(faulty, crossproof_target, tmp_path):
    failed = failure(faulty, faulty.scratch, {"buf": np.zeros(5, np.int8)}, 5)
    result = replayed(failed.save(tmp_path / "overrun.tar.gz"), crossproof_target)
    assert result["status"] == "fault"
    assert "Buffer overrun: the function wrote after `ctx.buf`" in result["message"]


@pytest.mark.slow
@on("thumbv6m", "hifi4", "host")
def test_a_bundle_has_the_state_and_compares_the_outputs(kernels, crossproof_target, tmp_path):
    instance, x, y = {}, np.arange(3, dtype=np.int16), np.empty(3, np.int32)
    kernels.delay_init(instance, np.zeros(1, np.int16), 1)
    kernels.delay_step(instance, 41)
    stepped, scaled = kernels.delay_step(instance, 0), kernels.scale(x, y, 3, 2)
    crossproof_target.reset()
    result = replayed(stepped.save(tmp_path / "a.tar.gz", {"return": 41}), crossproof_target)
    assert result["status"] == "pass"
    assert result["metrics"]["instructions"] == stepped.metrics.instructions
    result = replayed(scaled.save(tmp_path / "b.tar.gz", {"y": [0, 2, 5]}), crossproof_target)
    assert result["status"] == "mismatch"
    assert "[2] is 4, expected 5" in result["message"]
    with pytest.raises(ValueError, match=r"do not fit its int32\[3\]"):
        scaled.save(tmp_path / "c.tar.gz", {"y": [0, 2.5, 4]})
