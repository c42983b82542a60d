"""Puts an engine's linker arguments in an order that works, with each library kept only once."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.execute.step import Filled

_SHARED = re.compile(r"[^-].*\.so(\.\d+)*")
_WHOLE, _NOT_WHOLE = "-Wl,--whole-archive", "-Wl,--no-whole-archive"
_PUSH, _POP = "-Wl,--push-state", "-Wl,--pop-state"
# `arrange` decides these afresh.
_DROPPED = {
    f"-Wl,--{name}" for name in ("start-group", "end-group", "as-needed", "no-as-needed")
} | {"-Wl,--enable-new-dtags"}
# The second is for a folder with a comma in its path, where -Wl would cut it.
_RPATH_LINK, _UNCUT_RPATH_LINK = "-Wl,-rpath-link=", "--for-linker=-rpath-link="
_STRIPPING = ("-s", "-S", "--strip-all", "--strip-debug")
_SEARCH_PREFIXES = ("-L", _RPATH_LINK, _UNCUT_RPATH_LINK)


def is_shared_library(argument: str) -> bool:
    return bool(_SHARED.fullmatch(argument))


def unstripped(arguments: Iterable[str]) -> list[str]:
    """Probes and diagnoses need the symbols, which take no room on the chip."""
    kept: list[str] = []
    for word in arguments:
        if word.startswith("-Wl,"):
            if (rest := _unstripped_list(word)) != "-Wl":
                shown = _unstripped_list(word.shown) if isinstance(word, Filled) else rest
                kept.append(rest if shown == rest else Filled.of(rest, shown))
        elif word not in _STRIPPING:
            kept.append(word)
        elif kept[-1:] == ["-Xlinker"]:
            kept.pop()
    return kept


def _unstripped_list(word: str) -> str:
    return ",".join(part for part in word.split(",") if part not in _STRIPPING)


def search_folders(arguments: Sequence[str]) -> list[Path]:
    """Where the arguments say that shared libraries are."""
    beside = [Path(each).parent for each in arguments if is_shared_library(each)]
    named = [
        Path(each.removeprefix(prefix))
        for each in arguments
        for prefix in _SEARCH_PREFIXES
        if each.startswith(prefix)
    ]
    return list(dict.fromkeys([*beside, *named]))


def arrange(arguments: Sequence[str], keep: Sequence[str]) -> list[str]:
    """Whole archives, then the rest as a group, then shared libraries.

    An archive that is linked whole twice, or once after a plain mention, registers its kernels
    twice or does not link. So each is taken out wherever it stands, and put first.
    """
    words = _with_libraries_found(list(_words(arguments)))
    whole = [*_marked_whole(words), *(_kept(name, words) for name in keep)]
    first = {os.path.realpath(each): each for each in whole if each.endswith(".a")}
    shared = {os.path.realpath(each): each for each in (*words, *whole) if is_shared_library(each)}
    rest = [
        word
        for word in words
        if word not in (_WHOLE, _NOT_WHOLE, _PUSH, _POP, *_DROPPED)
        and os.path.realpath(word) not in first | shared
    ]
    if any(word.endswith(".a") for word in rest):
        rest = ["-Wl,--start-group", *rest, "-Wl,--end-group"]
    line = [_WHOLE, *first.values(), _NOT_WHOLE, *rest] if first else rest
    if shared:
        # One that only registers kernels is not "needed". All of them end up beside the image.
        line += ["-Wl,--no-as-needed", *shared.values(), "-Wl,--as-needed,-rpath=$ORIGIN"]
    return line


def _is_library(word: str) -> bool:
    return is_shared_library(word) or (word.endswith(".a") and not word.startswith("-"))


def _words(arguments: Sequence[str]) -> Iterator[str]:
    """One option to a word. A run path is only for finding libraries now: it would not travel."""
    parts = (
        word
        for argument in arguments
        for word in (_linker_parts(argument) if argument.startswith("-Wl,") else [argument])
    )
    for word in parts:
        if word in ("-L", "-l"):
            word += next(parts, "")
        elif word == "-Wl,-z":
            word += next(parts, "").removeprefix("-Wl")
        elif word in ("-Wl,-rpath", "-Wl,-rpath-link"):
            word += "=" + next(parts, "").removeprefix("-Wl,")
        if word.startswith(("-Wl,-rpath=", "-Wl,-rpath-link=")):
            for folder in word.partition("=")[2].split(":"):
                if folder.startswith("/"):
                    yield (_UNCUT_RPATH_LINK if "," in folder else _RPATH_LINK) + folder
        else:
            yield word


def _linker_parts(argument: str) -> Iterator[str]:
    """CMake puts paths after -Wl without minding their commas."""
    pieces = argument.split(",")[1:]
    while pieces:
        counts = range(len(pieces), 1, -1)
        count = next((n for n in counts if _has_commas_in_paths(",".join(pieces[:n]))), 1)
        part, pieces = ",".join(pieces[:count]), pieces[count:]
        yield part if _is_library(part) else f"-Wl,{part}"


def _has_commas_in_paths(text: str) -> bool:
    """Whether each of its commas is in the name of a file or folder that exists."""
    paths = (re.match(r"[^/,]*(/.*,[^/]*)", each) for each in text.split(":") if "," in each)
    return all(path and os.path.lexists(path[1]) for path in paths)


def _with_libraries_found(words: list[str]) -> list[str]:
    """Replace each `-lNAME` that the words' own `-L` folders hold with its path."""
    return [(word.startswith("-l") and _in_folders(word[2:], words)) or word for word in words]


def _in_folders(name: str, words: Sequence[str]) -> str | None:
    files = [name[1:]] if name.startswith(":") else [f"lib{name}.a", f"lib{name}.so"]
    paths = (Path(word[2:], file) for word in words if word.startswith("-L") for file in files)
    return next((str(path) for path in paths if path.is_file()), None)


def _marked_whole(words: Sequence[str]) -> Iterator[str]:
    states = [False]
    for word in words:
        if word in (_WHOLE, _NOT_WHOLE):
            states[-1] = word == _WHOLE
        elif word == _PUSH:
            states.append(states[-1])
        elif word == _POP:
            states = states[:-1] or [False]
        elif states[-1] and word.startswith("-l"):
            yield _kept(word[2:], words)
        elif states[-1] and _is_library(word):
            yield word


def _kept(wanted: str, words: Sequence[str]) -> str:
    """`wanted` is a library's absolute path, its file's name, or what would follow `-l`."""
    if Path(wanted).is_absolute() and _is_library(wanted) and Path(wanted).is_file():
        return wanted
    name = wanted.rpartition("::")[2]
    libraries = [word for word in words if _is_library(word)]
    matches = {
        os.path.realpath(path): path
        for path in libraries
        if name in (Path(path).name, _short_name(path))
    }
    if len(matches) > 1:
        raise UsageError(
            f"Two libraries are called '{wanted}': {' and '.join(matches.values())}.",
            "Link only one of them.",
        )
    if found := next(iter(matches.values()), None) or _in_folders(name, words):
        return found
    raise UsageError(
        f"Cannot keep '{wanted}': the runner links no such library.",
        choices_remedy(name, set(map(_short_name, libraries))),
    )


def _short_name(path: str) -> str:
    return re.sub(r"^lib|\.(a|so(\.\d+)*)$", "", Path(path).name)
