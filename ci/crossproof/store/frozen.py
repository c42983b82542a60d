"""A finished install as one archive, so that a team can keep the same compiler for good."""

import gzip
import os
import tarfile
import tempfile
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import file_sha256
from crossproof.config.recipe import STORE_SCHEME, Pinned, Recipe
from crossproof.store import archives
from crossproof.store.context import Context
from crossproof.store.receipt import FILE_NAME, Receipt, files_under, read_receipt

_REFREEZE = "Remove the recipe's 'frozen', and run `crossproof toolchain push` again."


def push(root: Path, receipt: Receipt, context: Context) -> Pinned:
    from crossproof.store.transfer import s3  # Slow to import.

    with tempfile.TemporaryDirectory(prefix=".push-", dir=context.folder) as scratch:
        archive = Path(scratch) / "frozen.tar.gz"
        _pack(root, receipt, archive, context)
        sha256 = file_sha256(archive)
        name = root.name.rpartition("-")[0]
        # Named by its content, so that a push never replaces what an older commit pins.
        location = f"{STORE_SCHEME}toolchains/{name}-{sha256[:16]}.tar.gz"
        s3.Connection().upload(archive, location, context.download(f"Uploading {name}", sha256))
    return Pinned.model_validate({"from": location, "sha256": sha256})


def thaw(name: str, recipe: Recipe, pinned: Pinned, root: Path, context: Context) -> Receipt:
    """Unpack into `root`, and return the receipt that came in the archive."""
    archives.fetch_into(name, pinned, root, root.parent, context)
    receipt = read_receipt(root)
    if receipt is None:
        raise EnvironmentFailure(f"{name}: the frozen archive holds no whole install.", _REFREEZE)
    inside = root.resolve()
    for path in (*files_under(root), *receipt.paths.values()):
        if not Path(os.path.realpath(root / path)).is_relative_to(inside):
            raise EnvironmentFailure(f"{name}: {path} leads out of the frozen archive.", _REFREEZE)
    if missing := sorted(recipe.paths.keys() - receipt.paths.keys()):
        raise EnvironmentFailure(
            f"{name} was frozen before its recipe had the paths {', '.join(missing)}.", _REFREEZE
        )
    (root / FILE_NAME).unlink()
    return receipt


def _pack(root: Path, receipt: Receipt, archive: Path, context: Context) -> None:
    """The same install gives the same bytes, whoever packs it and whenever."""
    sizes = receipt.sizes | {FILE_NAME: (root / FILE_NAME).stat().st_size}
    with (
        context.progress.task("Packing", sum(sizes.values()), "bytes") as advance,
        archive.open("wb") as stream,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        for path, size in sorted(sizes.items()):
            file, member = root / path, tarfile.TarInfo(path)
            if file.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, str(file.readlink())
                tar.addfile(member)
            else:
                member.size, member.mode = size, 0o755 if file.stat().st_mode & 0o100 else 0o644
                with file.open("rb") as content:
                    tar.addfile(member, content)
            advance(size)
