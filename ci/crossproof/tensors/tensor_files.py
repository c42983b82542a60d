"""Reads stored inputs, constants and expected outputs, and lines them up with a signature."""

import math
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.files import shown
from crossproof.base.wording import counted
from crossproof.tensors.bundled_program import is_bundled, read_bundled
from crossproof.tensors.spec import (
    MAX_CALLS,
    MAX_TENSOR_BYTES,
    Array,
    TensorSpec,
    describe,
    numpy_dtype,
)
from crossproof.tensors.stored_tensors import Named, StoredTensor, is_safetensors, list_tensors

_WRITE_AGAIN = (
    "Write it again with onnx.numpy_helper.from_array. Under Git LFS, run `git lfs pull`."
)
_NAMES_SHOWN = 12
_RESHAPE = "Reshape it, or set a dynamic dimension with `dims`."
_FOR_A_SEQUENCE = " A sequence of calls has one more axis, before the others."


def read_tensors(files: Sequence[Path], specs: Sequence[TensorSpec], role: str) -> list[Array]:
    """One .npz or .safetensors file or ONNX data set, or a .npy file for each tensor in order.

    `role` is input or output.
    """
    stored = _match(files, specs, role, ())
    return [
        _conformed(each, specs[i], _title(files, specs, role, i), _RESHAPE)
        for i, each in stored.items()
    ]


def read_calls(
    files: Sequence[Path],
    specs: Sequence[TensorSpec],
    role: str,
    optional: Collection[int] = (),
    case: int | None = None,
) -> tuple[list[dict[int, Array]], bool]:
    """As `read_tensors`, by position, and whether the files hold a sequence.

    A tensor with one more leading axis has an item for each call. Any other is the same in all.
    The positions in `optional` may be left out. A bundled program gives one `case`, or else all.
    """
    if len(files) == 1 and is_bundled(files[0]):
        bundled = _read_test_cases(files[0], specs, role)
        return bundled if case is None else [bundled[case]], case is None and len(bundled) > 1
    fixed, varying = {}, {}
    for index, stored in _match(files, specs, role, optional).items():
        spec, title = specs[index], _title(files, specs, role, index)
        if stored.shape and stored.shape[1:] == spec.shape:
            whole = spec.model_copy(update={"shape": stored.shape})
            if not 0 < stored.shape[0] <= MAX_CALLS or whole.size > MAX_TENSOR_BYTES:
                raise UsageError(
                    f"{title} has {stored.shape[0]:,} calls.",
                    f"Give from 1 to {MAX_CALLS:,}, in at most 1 GiB.",
                )
            varying[index] = _conformed(stored, whole, title, _RESHAPE, spec.shape)
        else:
            fixed[index] = _conformed(stored, spec, title, _RESHAPE + _FOR_A_SEQUENCE)
    if len(counts := {len(each) for each in varying.values()}) > 1:
        each_has = (f"{specs[i].name or i} has {len(each):,}" for i, each in varying.items())
        raise UsageError(
            f"{', '.join(map(shown, files))}: its {role}s disagree on the number of calls: "
            f"{', '.join(each_has)}.",
            "Give each the same number of items along its first axis.",
        )
    calls = range(max(counts, default=1))
    return [fixed | {i: each[call, ...] for i, each in varying.items()} for call in calls], bool(
        varying
    )


def _read_test_cases(file: Path, specs: Sequence[TensorSpec], role: str) -> list[dict[int, Array]]:
    cases = [case[role] for case in read_bundled(file).cases]
    if {len(each) for each in cases} != {len(specs)}:
        raise UsageError(
            f"{shown(file)} has no test cases with the model's {counted(len(specs), role)}.",
            "Bundle its first method with inputs and expected outputs, or give the model `inputs`.",
        )
    remedy = "Bundle it at the upper bound of its dynamic shape."
    return [
        {
            i: _conformed(StoredTensor.of(each), specs[i], _title([file], specs, role, i), remedy)
            for i, each in enumerate(tensors)
        }
        for tensors in cases
    ]


def _title(files: Sequence[Path], specs: Sequence[TensorSpec], role: str, index: int) -> str:
    return f"{', '.join(map(shown, files))}: {role} {specs[index].name or index}"


def _match(
    files: Sequence[Path], specs: Sequence[TensorSpec], role: str, optional: Collection[int]
) -> dict[int, StoredTensor]:
    listed: Sequence[StoredTensor | Named]
    if len(files) == 1 and files[0].is_dir():
        listed = [StoredTensor.of(array) for array in _read_data_set(files[0], role, len(specs))]
    else:
        listed = [list_tensors(file) for file in files]
    named = listed[0] if len(listed) == 1 and isinstance(listed[0], dict) else None
    is_whole = len(listed if named is None else named) == len(specs) and not (
        named is not None and is_safetensors(files[0])
    )
    wanted = {
        index: spec
        for index, spec in enumerate(specs)
        if is_whole or index not in optional or spec.name in (named or ())
    }
    if named is not None:
        names = _names_in_order(files[0], list(named), list(wanted.values()), role)
        return {index: named[name]() for index, name in zip(wanted, names, strict=True)}
    arrays = [each for each in listed if isinstance(each, StoredTensor)]
    if not len(arrays) == len(listed) == len(wanted):
        raise UsageError(
            f"{', '.join(map(shown, files))}: the model has {len(specs)} {role}s.",
            "Save them all in one file with numpy.savez, by name or in order.",
        )
    return dict(zip(wanted, arrays, strict=True))


def read_named(file: Path, name: str, spec: TensorSpec) -> Array:
    """One tensor of a .safetensors or .npz file, or all of a .npy file."""
    stored = list_tensors(file)
    if isinstance(stored, dict):
        _require_tensor(file, name, list(stored))
        stored = stored[name]()
    remedy = "Correct the signature, or save the tensor in the layout that the function takes."
    return _conformed(stored, spec, f"{shown(file)}: {name}", remedy)


def _names_in_order(
    file: Path, held: list[str], specs: Sequence[TensorSpec], role: str
) -> list[str]:
    named = [spec.name for spec in specs]
    if len(held) == len(specs) == 1:
        return held
    if is_safetensors(file):  # It may be a whole checkpoint.
        for name in named:
            _require_tensor(file, name, held)
        return named
    positional = [f"arr_{index}" for index in range(len(specs))]
    for names in (named, positional):
        if sorted(names) == sorted(held):
            return names
    raise UsageError(
        f"{shown(file)} holds {_listed(held)}, and the model's {role}s are "
        f"{', '.join(named if all(named) else positional)}.",
        "Save them under those names, or in order with numpy.savez(file, first, second).",
    )


def _require_tensor(file: Path, name: str, held: Sequence[str]) -> None:
    if not name:
        raise UsageError(
            f"{shown(file)} holds {_listed(held)}, in no order, and a tensor of the model has no "
            "name.",
            "Give each a `name` in the signature, or use numpy.savez(file, first, second).",
        )
    if name not in held:
        raise UsageError(f"{shown(file)} has no tensor '{name}'.", choices_remedy(name, held))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN) or "nothing"


def _conformed(
    stored: StoredTensor,
    spec: TensorSpec,
    what: str,
    reshape_remedy: str,
    of_one_call: tuple[int, ...] | None = None,
) -> Array:
    wanted = numpy_dtype(spec.dtype)
    # numpy stores bfloat16 as two raw bytes.
    is_raw = (stored.dtype, spec.dtype) == ("void16", "bfloat16")
    problem = (
        f"{what} is {describe(spec.dtype if is_raw else stored.dtype, stored.shape)}, and the "
        f"model's is {describe(spec.dtype, spec.shape if of_one_call is None else of_one_call)}."
    )
    if stored.shape != spec.shape:
        if (given := math.prod(stored.shape)) != (size := math.prod(spec.shape)):
            problem += f" That is {given:,} elements for {size:,}."
        raise UsageError(problem, reshape_remedy)
    array = stored.load().view(wanted) if is_raw else stored.load()
    if array.dtype != wanted and not _converts_exactly(array, wanted):
        raise UsageError(problem, f"Converting would change it. Save it as {spec.dtype}.")
    return array.astype(wanted, order="C")


def _converts_exactly(array: Array, wanted: np.dtype[np.generic]) -> bool:
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        return False
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        converted = array.astype(wanted)
        returns = np.array_equal(converted.astype(array.dtype), array, equal_nan=True)
        return returns and np.array_equal(converted < 0, array < 0)


def _read_data_set(folder: Path, role: str, count: int) -> list[Array]:
    """`ROLE_0.pb` and so on in one of ONNX's `test_data_set_N` folders: exactly `count`."""
    files = [folder / f"{role}_{index}.pb" for index in range(count)]
    if (present := set(folder.glob(f"{role}_*.pb"))) != set(files):
        raise UsageError(
            f"{shown(folder)} has {len(present)} {role} files, and the model has {count} {role}s.",
            f"Give one for each, from {role}_0.pb.",
        )
    return [_read_tensor(file) for file in files]


def _read_tensor(file: Path) -> Array:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return onnx.numpy_helper.to_array(onnx.load_tensor(file), str(file.parent))
    except (OSError, DecodeError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{shown(file)} is not an ONNX tensor: {error}.", _WRITE_AGAIN) from error
