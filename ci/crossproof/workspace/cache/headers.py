"""Works out which files a compile depended on, from the compiler's own list."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from crossproof.execute.step import Step

# With these, a compile depends on things that its list leaves out.
# Each begins with plain text, which makes a search of a model's weights many times faster.
_UNLISTED = (
    re.compile(rb"__(?:has_include|has_embed|(?:DATE|TIME|TIMESTAMP)__)"),
    re.compile(rb'\.(?i:incbin(?! "[\w.-]+"\n)|include\b)'),
)
_EMBEDDED = re.compile(rb'\.(?i:incbin) "([\w.-]+)"\n')
_WORD = re.compile(r"(?:\\[ #]|\S)+")
_SEARCH_FLAGS = ("-iquote", "-isystem", "-idirafter", "-I")
_FORCING_FLAGS = ("-include", "-imacros")
_PRECOMPILED = ".gch"
_NOT_PREPROCESSED = ".s"
"""Such a source has no headers, and the compiler writes no list."""


def discovered_inputs(step: Step) -> list[str] | None:
    """The headers that were read, and each place where a new file would hide one of them.

    Files inside a toolchain are left out, since its digest covers them. None means unknown.
    """
    assert step.depfile is not None
    sources = [str(each) for each in step.inputs or () if each.suffix == _NOT_PREPROCESSED]
    tools = tuple(f"{root}/" for root in step.tools)
    try:
        named = sources if sources and not step.depfile.exists() else _parse(step.depfile)
        listed = [os.path.join(step.cwd, name) for name in named]  # noqa: PTH118
        read = [path for path in listed if not path.startswith(tools)]
        texts = [*map(os.fsencode, step.argv), *(Path(path).read_bytes() for path in read)]
        if any(pattern.search(text) for pattern in _UNLISTED for text in texts):
            return None
    except OSError:
        return None
    searched = [os.path.join(step.cwd, folder) for folder in _search_folders(step.argv)]  # noqa: PTH118
    embedded = [
        [f"{folder}/{name.decode()}" for folder in (step.cwd, *searched)]
        for text in texts
        for name in _EMBEDDED.findall(text)
    ]
    if not all(any(map(os.path.isfile, places)) for places in embedded):
        return None
    # A name in quotes is looked for beside the file that includes it, before anywhere else.
    own = {folder for folder in searched if not f"{folder}/".startswith(tools)}
    if any(argument.startswith(_FORCING_FLAGS) for argument in step.argv):
        own.add(str(step.cwd))  # And a forced include where the compiler runs.
    own |= {path.rpartition("/")[0] for path in read}
    names = {name for path in listed for name in _names_for(path, [*searched, *own], tools)}
    rivals = {f"{folder}/{name}" for folder in own for name in names}
    rivals.update(*embedded)
    return sorted({*read, *rivals, *(path + _PRECOMPILED for path in read)})


def _parse(depfile: Path) -> list[str]:
    text = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ")
    _target, *words = _WORD.findall(text)
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _search_folders(argv: Sequence[str]) -> list[str]:
    return [
        argument.removeprefix(flag) or following
        for argument, following in zip(argv, [*argv[1:], ""], strict=True)
        for flag in _SEARCH_FLAGS
        if argument.startswith(flag)
    ]


def _names_for(path: str, folders: Sequence[str], tools: tuple[str, ...]) -> list[str]:
    """What an #include line may have said to find `path`."""
    names = [path[len(folder) :].lstrip("/") for folder in folders if path.startswith(f"{folder}/")]
    if path.startswith(tools):
        # The compiler's built-in folders are not on its command line.
        parts = path.split("/")
        names += ["/".join(parts[-count:]) for count in (1, 2)]
    return names
