"""Sorts a C compiler's flags by what they do."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

Option = tuple[str, ...]
"""A flag, and its argument if that is a word of its own."""

_FORCED_INCLUDE = re.compile(r"--?(?:include|imacros)(?!-pch$|-directory|-barrier|-prefix|-with)=?")
_SEARCH = re.compile(r"-(?:I|iquote|isystem|idirafter)|--include-directory")
_TAKES_A_WORD = re.compile(
    r"--?(?:include|imacros)|--include-directory|-include-pch|-i(?:quote|system|dirafter)"
    r"|-[DUILlTuxz]|-X\w+|-mllvm|--param"
)
# What a file may need in order to build at all. None changes the result of a defined program.
_FOR_ANY_BUILD = re.compile(
    # Macros and libraries
    r"-[DULl].*|[^-].*\.(?:a|o|so[.\d]*)|-pthread|-Wl,--defsym[=,][^,]+"
    # The language
    r"|-x.*|-(?:cl-)?std=.+|-ansi|-w|-Wno-.+|-f(?:no-)?(?:exceptions|rtti|char8_t|gnu-keywords)"
    r"|-f(?:permissive|ms-extensions|plan9-extensions|gnu89-inline|common|coroutines|concepts)"
    r"|-f(?:lax-vector-conversions|input-charset=.+|(?:constexpr|template)-[\w-]+=\d+)"
    # These give a meaning to what has none otherwise.
    r"|-f(?:wrapv|no-strict-overflow|no-strict-aliasing|no-delete-null-pointer-checks)"
)


_FAST_MATH = re.compile(
    r"-Ofast|-f(?:fast-math|finite-math-only|unsafe-math-optimizations|associative-math)"
    r"|-f(?:reciprocal-math|no-signed-zeros|cx-limited-range)"
)


def fast_math(*flags: str) -> list[str]:
    """Those that let the compiler change a floating-point result."""
    return list(dict.fromkeys(filter(_FAST_MATH.fullmatch, flags)))


def options(flags: Iterable[str]) -> Iterator[Option]:
    words = (word for flag in flags for word in _unwrapped(flag))
    for word in words:
        argument = next(words, None) if _TAKES_A_WORD.fullmatch(word) else None
        yield (word,) if argument is None else (word, argument)


def joined(each: Iterable[Option]) -> tuple[str, ...]:
    return tuple(word for option in each for word in option)


def forced_header(option: Option) -> str:
    """The file that `-include` or `-imacros` names. Empty for any other option."""
    found = _FORCED_INCLUDE.match(option[0])
    return "".join(option)[found.end() :] if found else ""


def split_forced(flags: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The forced includes, and the rest."""
    each = list(options(flags))
    return joined(filter(forced_header, each)), joined(o for o in each if not forced_header(o))


def forced_with_folders(flags: Iterable[str]) -> tuple[str, ...]:
    """The forced includes, if there are any, and the folders that they may be in."""
    each = [o for o in options(flags) if forced_header(o) or _SEARCH.match(o[0])]
    return joined(each) if any(map(forced_header, each)) else ()


def for_assembly(flags: Iterable[str]) -> tuple[str, ...]:
    """With only the macros of each forced include, whose C would not assemble."""
    return joined(
        ("-imacros", header) if (header := forced_header(option)) else option
        for option in options(flags)
    )


def anchored(flags: Iterable[str], root: Path) -> tuple[str, ...]:
    """For a compiler that runs elsewhere: it would look for a forced include there first."""

    def anchor(option: Option) -> Option:
        header = forced_header(option)
        if not (header and (root / header).is_file()):
            return option
        return "-imacros" if "imacros" in option[0][:9] else "-include", str(root / header)

    return joined(map(anchor, options(flags)))


def for_reference(flags: Iterable[str], root: Path) -> tuple[str, ...]:
    """Those of a model's flags that say what its source means, and not how to compute it.

    A reference that took `-ffast-math` or `-fshort-enums` too would share the kernel's fault.
    """
    written = (word for flag in flags for word in _from_response_file(flag, root))
    return joined(
        option
        for option in options(written)
        if forced_header(option) or _SEARCH.match(option[0]) or _FOR_ANY_BUILD.fullmatch(option[0])
    )


def _unwrapped(flag: str) -> list[str]:
    """GCC would put a forced include in `-Wp,` after every plain one."""
    parts = flag.split(",")[1:] if flag.startswith("-Wp,") else []
    return parts if any(map(_FORCED_INCLUDE.match, parts)) else [flag]


def _from_response_file(flag: str, root: Path) -> list[str]:
    try:
        return shlex.split((root / flag[1:]).read_text("utf-8")) if flag[:1] == "@" else [flag]
    except (OSError, ValueError):  # The model's own build says what is wrong with it.
        return []
