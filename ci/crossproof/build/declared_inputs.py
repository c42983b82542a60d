"""Decides whether a compiler's or linker's command says all that it reads."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

# Flags that name no file. Any other makes the step run every time, so a gap here only costs time.
_HARMLESS = re.compile(
    r"-(?:[DU].+|[Og]\w*|gdwarf-\d|m[\w=.+,-]+|std(?:lib)?=\S+|W(?![alp],)[\w=+-]*|w|pedantic\S*"
    r"|f(?!profile|auto-profile|plugin|branch-prob|use-ld|modules|sanitize-\w*list)[\w=,.+-]+"
    r"|nostd\S+|nostartfiles|nodefaultlibs|[Ers]|static\S*|(?:no-)?pie|pthread|l[\w+-]+)"
)
_HARMLESS_FOR_THE_LINKER = re.compile(
    r"--(?:(?:no-)?(?:gc-sections|whole-archive|as-needed|relax|warn-[\w-]+)|start-group|end-group"
    r"|(?:defsym|undefined|entry|wrap|unique|build-id)=.+)|--strip-debug|-z|-rpath=\$ORIGIN"
    r"|--noinhibit-exec|--unresolved-symbols=ignore-all|--allow-multiple-definition"
)
_SEARCH = re.compile(r"-(?:I|iquote|isystem|idirafter|imacros|include(?!-)).+")
_BEFORE_A_HEADER_OR_MACRO = frozenset(
    {"-include", "-imacros", "-I", "-iquote", "-isystem", "-idirafter", "-D", "-U"}
)
_SCRIPT_READS = re.compile(rb"\b(?:INCLUDE|INPUT|GROUP|STARTUP|SEARCH_DIR)\b")


def files_read(flags: Sequence[str], tool_roots: Iterable[Path]) -> list[Path] | None:
    """The files that `flags` name outside the toolchains, headers aside. None if unknown."""
    tools = [str(root) for root in tool_roots]
    files = []
    remaining = iter(flags)
    for flag in remaining:
        if flag in _BEFORE_A_HEADER_OR_MACRO:
            next(remaining, None)  # The compiler lists the headers itself.
        elif flag == "-T":
            files.append(Path(next(remaining, "")))
            if not _stands_alone(files[-1]):
                return None
        elif flag.startswith("/") and flag.endswith((".a", ".o")):
            files.append(Path(flag))
            if flag.endswith(".a") and _is_thin_archive(files[-1]):
                return None
        elif not (_is_harmless(flag) or _is_inside(flag, tools)):
            return None
    return files


@cache
def _is_harmless(flag: str) -> bool:
    if flag.startswith("-Wl,"):
        parts = flag.split(",")[1:]
        keywords = {index + 1 for index, part in enumerate(parts) if part == "-z"}
        return all(
            index in keywords or _HARMLESS_FOR_THE_LINKER.fullmatch(part)
            for index, part in enumerate(parts)
        )
    return not flag.endswith("=native") and bool(
        _HARMLESS.fullmatch(flag) or _SEARCH.fullmatch(flag)
    )


def _is_inside(flag: str, tools: Sequence[str]) -> bool:
    path = re.sub(r"^(?:-L|-B|--sysroot=|(?:-Wl,|--for-linker=)-rpath(?:-link)?[,=])", "", flag)
    return any(f"{path}/".startswith(f"{root}/") for root in tools)


def _stands_alone(script: Path) -> bool:
    return (
        script.is_absolute() and script.is_file() and not _SCRIPT_READS.search(script.read_bytes())
    )


def _is_thin_archive(path: Path) -> bool:
    """Such an archive holds only the names of its members."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(7) == b"!<thin>"
