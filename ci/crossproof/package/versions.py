"""The versions that a target's figures depend on, by which a baseline knows another toolchain."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossproof.formats.elf import Elf
from crossproof.store.installation import Package

# The libraries that a compiler itself runs on. An update of one changes no image.
_FOR_THE_HOST = re.compile(r"lib(?!c\d|gcc-\d+-dev|newlib|stdc\+\+-)|zlib|linux-")


def built_with(image: Path | None, recipes: Iterable[Sequence[Package]]) -> dict[str, str]:
    """An image names its compiler even where the tools are not from the store."""
    comments = Elf.read(image).section(".comment").decode(errors="replace") if image else ""
    compiler = comments.strip("\0").partition("\0")[0][:200]
    packages = (each for listed in recipes for each in listed if not _FOR_THE_HOST.match(each.name))
    versions = {each.name: each.version or each.sha256[:12] for each in packages}
    return ({"compiler": compiler} if compiler else {}) | versions
