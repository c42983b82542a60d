"""Finds code that would register itself, and that a link left out because nothing refers to it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crossproof.base.wording import at_most
from crossproof.formats.elf import Elf
from crossproof.judge.diagnose.object_files import objects_in

_MEMBERS_NAMED = 3


def dropped_constructors(image: Path, link_arguments: Sequence[str]) -> Iterator[str]:
    """A hint for each such archive. Many a library has one that nobody misses."""
    archives = [Path(each) for each in link_arguments if each.endswith(".a") and each[0] != "-"]
    if not archives:
        return
    linked = Elf.read(image)
    for archive in dict.fromkeys(archives):
        members = [
            each.name.rpartition("(")[2].removesuffix(")")
            for each in objects_in(str(archive), Path())
            if each.has_constructor and (names := each.functions)
            if not any(map(linked.symbols, names))
        ]
        if members:
            yield (
                f"{archive.name} has a constructor that the link left out, in "
                f"{', '.join(at_most(_MEMBERS_NAMED, members))}, because nothing refers to it. If "
                f"that code registers kernels, give the runner `keep: "
                f"[{archive.stem.removeprefix('lib')}]`."
            )
