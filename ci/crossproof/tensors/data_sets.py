"""Reads the tensors in one of ONNX's `test_data_set_N` folders."""

from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.tensors.spec import Array

_WRITE_AGAIN = (
    "Write it again with onnx.numpy_helper.from_array. Under Git LFS, run `git lfs pull`."
)


def read_data_set(folder: Path, role: str, count: int) -> list[Array]:
    """`ROLE_0.pb` and so on, of which there must be exactly `count`."""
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
