"""Turns the paths and globs that users write into files."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import bracex
from wcmatch import glob

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.files import shown
from crossproof.workspace.output.layout import is_run_folder

_MAX_SUGGESTIONS = 12
_MAX_ALTERNATIVES = 10_000
_WILDCARD = re.compile(r"[*?[]")


def is_pattern(written: str, root: Path) -> bool:
    if os.path.exists(_literal(written, root)):  # noqa: PTH110
        return False
    return bool(_WILDCARD.search(written)) or len(_alternatives(written)) > 1


def matches(pattern: str, root: Path, place: str = "") -> list[Path]:
    """What a glob names: each `{a,b}` alternative in turn, sorted.

    Only what does not exist as written is a glob, so a name may have braces or brackets.
    """
    base, rest = _existing_part(root / pattern)
    if not rest:
        return [base]
    rest += "/" * pattern.endswith("/")  # Folders only.
    found = {each: _wildcard_matches(base, each) for each in _alternatives(rest)}
    if not any(found.values()):
        return _wildcard_matches(base, rest)
    for each, paths in found.items():
        # As in a shell. Otherwise a typo would leave a model untested.
        if not (paths or _WILDCARD.search(each)):
            raise UsageError(
                f"{f'{place}: ' if place else ''}{shown(base / each)} does not exist, "
                f"and '{rest}' names it.",
                _remedy(base / each),
            )
    return list(dict.fromkeys(path for paths in found.values() for path in paths))


def find(written: str, root: Path, what: str, place: str = "") -> list[Path]:
    """Everything that a path or glob names. Nothing is an error."""
    prefix = f"{place}: " if place else ""
    if is_pattern(written, root):
        pattern = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
        if found := matches(pattern, root, place):
            return found
        raise UsageError(
            f"{prefix}no {what} matches '{written}'.",
            f"Correct or remove the pattern. It is relative to {root}.",
        )
    path = _literal(written, root)
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        if not written.isprintable() or re.search("[\u2018-\u201d]", written):
            raise UsageError(
                f"{prefix}the {what} {written!r} does not exist.",
                "Check its invisible characters and curly quotes. Between double quotes, a "
                "backslash starts an escape: use single quotes or forward slashes.",
            )
        raise UsageError(f"{prefix}the {what} {shown(path)} does not exist.", _remedy(path))
    return [path]


def find_all(written: Iterable[str], root: Path, what: str, place: str = "") -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path for each in written for path in find(each, root, what, place)))


def to_be_made(written: str, root: Path, place: str) -> Path:
    path = _literal(written, root)
    is_glob = _WILDCARD.search(written) and is_pattern(written, root)
    if is_glob or os.path.isdir(path):  # noqa: PTH112
        raise UsageError(
            f"{place}: with `make`, `path` names one file, and '{written}' does not.",
            "List each file that a command makes as a model of its own.",
        )
    return path


def _alternatives(pattern: str) -> list[str]:
    try:
        return bracex.expand(pattern.replace("\\", "/"), limit=_MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException as error:
        raise UsageError(
            f"The braces in '{pattern}' give over {_MAX_ALTERNATIVES:,} names.", "Use a * instead."
        ) from error
    except RecursionError as error:
        raise UsageError("A glob's braces are nested too deeply.", "Use a * instead.") from error


def _existing_part(path: Path) -> tuple[Path, str]:
    base = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    return base, "/".join(path.parts[len(base.parts) :])


def _wildcard_matches(folder: Path, pattern: str) -> list[Path]:
    base, rest = _existing_part(folder / pattern)
    if not rest:
        return [base]
    whole = f"{glob.escape(str(base))}/{rest}{'/' * pattern.endswith('/')}"
    found = map(Path, sorted(glob.glob(whole, flags=glob.GLOBSTAR | glob.FOLLOW)))
    return [path for path in found if not _is_from_a_run(path, base)]


def _is_from_a_run(path: Path, base: Path) -> bool:
    """Or `**/*.c` would take in the code that the last run generated."""
    between = (path, *path.parents)[: len(path.parts) - len(base.parts)]
    return any(map(is_run_folder, between))


def _literal(written: str, root: Path) -> Path:
    as_written = root / written
    if os.path.exists(as_written):  # noqa: PTH110
        return as_written
    typed = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
    # An accent is one character or two, by the system that made the file or typed its name.
    forms = (root / unicodedata.normalize(form, typed) for form in ("NFC", "NFD"))
    return next(filter(os.path.exists, forms), root / typed)


def _remedy(missing: Path) -> str:
    names = glob.glob("*", root_dir=missing.parent)
    siblings = [name for name in names if name.lower().endswith(missing.suffix.lower())]
    if 0 < len(siblings) <= _MAX_SUGGESTIONS:
        return choices_remedy(missing.name, siblings)
    return "Check the path. In a config it is relative to the config's folder."
