"""A place in the code, and whose code it is."""

import posixpath
import re
from dataclasses import dataclass

from crossproof.formats.results import SourceLine

MERGED_UNIT = "<artificial>"
"""What GCC calls the source file of the code that -flto makes."""

# The first three are the roots that `Workspace.roots` maps; the rest are distributions' builds.
_SUPPORT = re.compile(
    r"^(?:crossproof/(?:targets|runners/harness)|crossproof-home)/"
    r"|(?:^|/)(?:newlib/lib[cm]|picolibc-[^/]+|libgcc|libstdc\+\+-v3|sysdeps|rustlib|rustc)/"
    r"|/cc\w{6}\.s$"  # GCC's temporary file, in a library whose assembler alone had -g.
)


@dataclass(frozen=True)
class Place:
    function: str = ""
    file: str = ""
    line: int = 0

    @property
    def is_support(self) -> bool:
        """Whether it is in the C library, the compiler's, the start-up code or the harness."""
        return bool(_SUPPORT.search(self.file)) or (not self.file and self.function[:1] == "_")

    @property
    def is_generated(self) -> bool:
        return self.file.startswith("work/generated/")

    @property
    def is_program(self) -> bool:
        """Whether it is a line that someone looking for a bug should read."""
        return bool(self.file and self.line) and not self.is_support

    @property
    def source(self) -> SourceLine | None:
        if not self.is_program:
            return None
        return SourceLine(file=self.file, line=self.line, function=self.function)

    @property
    def position(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        if self.is_support or not self.file:
            return self.function or "unknown code"
        return f"{self.function} at {self.position}" if self.function else self.position


def tidy_path(*parts: str) -> str:
    """`./a/../b.c` as `b.c`."""
    return posixpath.normpath(posixpath.join(*parts))
