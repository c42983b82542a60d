"""Lists what a .npy, .npz or .safetensors file holds, from its headers alone.

So a tensor that is not wanted, or not of the wanted shape, costs no memory however large it is.
"""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.tensors.spec import Array, numpy_dtype

_SAFETENSORS_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
_WIDEST_NUMBER_BYTES = 16
_SAVE_AGAIN = "Save it with numpy.save or numpy.savez, as plain numeric arrays."
_DAMAGE = (ValueError, EOFError, SyntaxError, TokenError, zlib.error, zipfile.BadZipFile)
# zipfile's, for an encrypted member or an unknown compression.
_UNSUPPORTED = (RuntimeError, NotImplementedError)


@dataclass(frozen=True)
class StoredTensor:
    dtype: str
    shape: tuple[int, ...]
    load: Callable[[], Array]

    @classmethod
    def of(cls, array: Array) -> "StoredTensor":
        return cls(array.dtype.name, array.shape, lambda: array)


Named = dict[str, Callable[[], StoredTensor]]
"""A tensor that is never asked for may be of any type."""


def is_safetensors(file: Path) -> bool:
    return file.suffix.lower() == ".safetensors"


def list_tensors(file: Path) -> StoredTensor | Named:
    with _reading(file), file.open("rb") as stream:
        start = stream.peek()
    git_lfs.refuse_pointer(start, shown(file))
    if is_safetensors(file):
        return _list_safetensors(file)
    if start.startswith(b"PK"):
        return _list_npz(file)
    if start.startswith(npy.MAGIC_PREFIX):
        return _npy(file, lambda: file.open("rb"), file.stat().st_size)
    raise UsageError(f"{shown(file)} is not a .npy or .npz file.", _SAVE_AGAIN)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE, *_UNSUPPORTED) as error:
        raise UsageError(f"Cannot read {shown(file)}: {error}.", _SAVE_AGAIN) from error


def _list_npz(file: Path) -> Named:
    @contextmanager
    def opened(member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        with zipfile.ZipFile(file) as archive, archive.open(member) as stream:
            yield stream

    with _reading(file), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    named: Named = {}
    for member in members:
        if (name := member.filename.removesuffix(".npy")) in named:
            raise UsageError(f"{shown(file)} holds '{name}' twice.", _SAVE_AGAIN)
        named[name] = partial(_npy, file, partial(opened, member), member.file_size)
    return named


def _npy(
    file: Path, opened: Callable[[], AbstractContextManager[IO[bytes]]], size: int
) -> StoredTensor:
    def load() -> Array:
        with _reading(file), opened() as stream:
            return npy.read_array(stream, allow_pickle=False)

    with _reading(file), opened() as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject or dtype.itemsize > _WIDEST_NUMBER_BYTES:
            raise ValueError(f"its elements are {dtype.name}, which is no number")
        # numpy reads only the first of several arrays that were saved to one open file.
        if (spare := size - stream.tell() - math.prod(shape) * dtype.itemsize) > 0:
            raise ValueError(f"{spare:,} bytes follow its first array")
    return StoredTensor(dtype.name, shape, load)


def _list_safetensors(file: Path) -> Named:
    from safetensors import SafetensorError, safe_open

    def described(name: str) -> StoredTensor:
        view = opened.get_slice(name)
        if (dtype := _SAFETENSORS_DTYPES.get(view.get_dtype())) is None:
            raise UsageError(
                f"{shown(file)}: {name} is {view.get_dtype()}, which no signature can have.",
                "Save it in a wider type, or its bytes as uint8.",
            )
        numpy_dtype(dtype)  # Teaches numpy the type.
        return StoredTensor(dtype, tuple(view.get_shape()), partial(opened.get_tensor, name))

    try:
        opened: Any = safe_open(file, framework="numpy")
    except (SafetensorError, OSError) as error:
        raise UsageError(
            f"Cannot read {shown(file)}: {error}.", "Check that it is a whole .safetensors file."
        ) from error
    return {name: partial(described, name) for name in sorted(opened.keys())}
