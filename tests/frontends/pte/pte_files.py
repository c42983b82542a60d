"""The example models, and ways to damage them."""

import struct

from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "pte"
SWEEP = sorted(EXAMPLE.glob("sweep/*.pte"))
NETWORKS = sorted(EXAMPLE.glob("networks/*.pte"))
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


def model(name):
    (path,) = EXAMPLE.glob(f"*/{name}.pte")
    return path


def patched(data, at, replacement):
    return data[:at] + replacement + data[at + len(replacement) :]


def with_schema_version(data, version):
    """Version 0 is not stored, so this appends a new root table.

    It has no other field, since a reader must stop at the version.
    """
    assert data[8:12] != b"eh00", "needs a file with no segments"
    layout_and_table = struct.pack("<HHHxxiI", 6, 8, 4, 8, version)
    return struct.pack("<I", len(data) + 8) + data[4:] + layout_and_table


def with_first_shape(data, old, new):
    """Change the first tensor that has this shape, and no other."""
    before, after = (struct.pack(f"<{len(s) + 1}i", len(s), *s) for s in (old, new))
    assert before in data
    return data.replace(before, after, 1)
