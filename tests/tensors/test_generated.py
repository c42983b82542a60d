import numpy as np
import pytest

from crossproof.base.errors import UsageError
from crossproof.tensors import generated
from crossproof.tensors.spec import DTYPE_CODES, InputSpec
from crossproof.tensors.tensor_files import read_tensors


def spec(dtype="float32", shape=(2, 3), **more):
    return InputSpec(dtype=dtype, shape=shape, **more)


def draw(one_spec, seed=0, ranges=None):
    return generated.random([one_spec], seed, ranges or {})[0]


@pytest.mark.parametrize("dtype", DTYPE_CODES)
def test_random_varies_and_is_negative_where_it_can_be(dtype):
    values = draw(spec(dtype, (200,)))
    assert values.dtype.name == dtype
    assert values.min() != values.max()
    assert bool((values.astype(float) < 0).any()) is (dtype[0] != "u" and dtype != "bool")


def test_random_depends_on_the_seed_and_the_position_alone():
    first, second = generated.random([spec(), spec()], 0, {})
    assert np.array_equal(first, draw(spec(name="renamed")))
    assert not np.array_equal(first, second)
    assert not np.array_equal(first, draw(spec(), seed=1))


def test_a_range_is_inclusive_and_the_configs_wins():
    index = spec("int64", (500,), name="token", range=(0, 4))
    assert set(draw(index)) == {0, 1, 2, 3, 4}
    assert set(draw(index, ranges={"token": (-2, -1)})) == {-2, -1}
    assert set(draw(index, ranges={"0": (7, 7)})) == {7}


@pytest.mark.parametrize(
    ("ranges", "message"),
    [({"tokne": (0, 1)}, "Did you mean 'token'"), ({"token": (300, 400)}, "does not suit")],
)
def test_a_bad_range_is_refused(ranges, message):
    with pytest.raises(UsageError, match=message):
        draw(spec("int8", name="token"), ranges=ranges)


@pytest.mark.parametrize(
    "save_as", [np.asfortranarray, lambda a: a.astype(">f4"), lambda a: a.astype(np.int64)]
)
def test_a_file_is_read_by_value_whatever_its_layout(tmp_path, save_as):
    values = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save(tmp_path / "x.npy", save_as(values))
    assert read_tensors([tmp_path / "x.npy"], [spec()], "input")[0].tobytes() == values.tobytes()


def test_npz_goes_by_name_or_by_position(tmp_path):
    specs = [spec("int8", (), name="a"), spec("int8", (), name="b")]
    np.savez(tmp_path / "named.npz", b=2, a=1)
    np.savez(tmp_path / "ordered.npz", 1, 2)
    np.savez(tmp_path / "other.npz", x=1, y=2)
    assert read_tensors([tmp_path / "named.npz"], specs, "input") == [1, 2]
    assert read_tensors([tmp_path / "ordered.npz"], specs, "input") == [1, 2]
    with pytest.raises(UsageError, match="holds x, y, and the model's inputs are a, b"):
        read_tensors([tmp_path / "other.npz"], specs, "input")


@pytest.mark.parametrize(
    ("array", "wanted", "message"),
    [
        (
            np.zeros((3, 2), np.float32),
            spec(),
            r"float32\[3, 2\], and the model's is float32\[2, 3",
        ),
        (np.full((2, 3), 0.1), spec(), "Converting would change it"),
        (np.full((2, 3), 200, np.uint8), spec("int8"), "Converting would change it"),
        (np.array([None]), spec(), "Cannot read"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, array, wanted, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(UsageError, match=message):
        read_tensors([tmp_path / "x.npy"], [wanted], "input")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a .npy"),
        (b"version https://git-lfs.example/spec", "git lfs pull"),
        (b"PK\x03\x04 cut short", "Cannot read"),
        (b"\x93NUMPY\x01\x00\x40", "Cannot read"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, content, message):
    (tmp_path / "x.npz").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_tensors([tmp_path / "x.npz"], [spec()], "input")


def edge_values(dtype, size=64, **ranges):
    calls = generated.edges([InputSpec(name="x", dtype=dtype, shape=(size,))], 0, ranges)
    return {each.name: each.tensors[0] for each in calls}


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64", "uint8", "uint64"])
def test_edges_reach_each_integer_types_limits(dtype):
    limits, values = np.iinfo(dtype), edge_values(dtype)
    assert set(values["mixed extremes"].tolist()) == {limits.min, limits.max}
    constants = {each[0].item() for name, each in values.items() if name != "mixed extremes"}
    assert constants == {0, limits.min, limits.max}


def test_edges_of_floats_are_in_the_hundreds():
    values = edge_values("float32")
    assert not values.pop("silence").any()
    assert all(((abs(each) >= 100) & (abs(each) < 1000)).all() for each in values.values())
    assert values["lowest values"].max() < 0 < values["highest values"].min()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int16"])
def test_edges_stay_within_a_range(dtype):
    values = np.concatenate(list(edge_values(dtype, x=(0.1, 3.3)).values())).astype(np.float64)
    assert 0.1 <= values.min() <= 1 and 3 <= values.max() <= 3.3


def test_each_random_call_has_values_of_its_own():
    specs = [InputSpec(dtype="int8", shape=(64,))]
    assert len({generated.random(specs, 0, {}, call)[0].tobytes() for call in range(3)}) == 3
