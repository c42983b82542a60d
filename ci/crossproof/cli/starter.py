"""The files that `crossproof init` gives a project."""

import glob
import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from crossproof.config.catalog import Catalog
from crossproof.github.install_source import EXAMPLE
from crossproof.github.yaml_text import inline_yaml

_NOT_THE_PROJECTS = ("build", "dist", "node_modules", "site-packages", "third_party", "third-party")
_MARKS_OF_ANOTHER_TREE = (".git", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG")

_CONFIG = """\
targets: {targets}
inputs: [ones, random, edges]

models:
{models}\
  # A C or C++ function takes its inputs, then its outputs, as pointers:
  # - path: fir.c
  #   function: fir
  #   signature:
  #     inputs: [{{dtype: float32, shape: [64]}}]
  #     outputs: [{{dtype: float32, shape: [61]}}]

# `crossproof workflow` makes the GitHub Actions workflow from this section.
{ci}
"""
_STREAMING = """\
  - path: {path}
    # It seems to stream. To feed these outputs back as inputs, take out the `#`:
    # state: {state}
"""
_NOXFILE = '''\
"""`nox` tests every model on every target. `nox --list` shows the other sessions."""

import crossproof

{call}
'''


def find_models(root: Path, catalog: Catalog, besides: Path | None = None) -> list[Path]:
    """Model files that need no settings, except those in builds, environments and submodules."""
    runners = [catalog.runners[name] for name in catalog.runners.names]
    suffixes = tuple(s for each in runners if "signature" not in each.keys for s in each.suffixes)
    found = []
    for parent, folders, files in os.walk(root):
        paths = (Path(parent, name) for name in folders)
        folders[:] = [path.name for path in paths if path != besides and _is_own(path)]
        names = (name for name in files if name.lower().endswith(suffixes) and name[0] != ".")
        found += [Path(parent, name).relative_to(root) for name in names]
    return sorted(found)


def _is_own(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_THE_PROJECTS:
        return False
    return not any(os.path.lexists(folder / mark) for mark in _MARKS_OF_ANOTHER_TREE)


def config_text(
    models: list[Path],
    states: Mapping[Path, Mapping[str, str]],
    targets: list[str],
    install: str | None,
) -> str:
    """`states` has the models that seem to stream."""
    ci = f"ci:\n  install: {inline_yaml(install)}" if install else f"# ci:\n#   install: {EXAMPLE}"
    listed = "".join(f"  - {inline_yaml(pattern)}\n" for pattern in _patterns(models, states))
    for model, pairs in states.items():
        listed += _STREAMING.format(path=inline_yaml(str(model)), state=inline_yaml(dict(pairs)))
    # A key with only comments under it has no value.
    text = _CONFIG.format(targets=inline_yaml(targets), models=listed, ci=ci)
    return text if models else text.replace("models:\n", "# models:\n", 1)


def noxfile_call(config_name: str | None) -> str:
    return f"crossproof.add_sessions({f'config={config_name!r}' if config_name else ''})"


def noxfile_text(config_name: str | None) -> str:
    return _NOXFILE.format(call=noxfile_call(config_name))


def _patterns(models: list[Path], apart: Collection[Path]) -> list[str]:
    """A glob for a folder with several of one kind, so that the next one is tested too."""
    groups = defaultdict(list)
    for model in models:
        groups[model.parent, model.suffix].append(model)
    patterns = []
    for (folder, suffix), group in groups.items():
        plain = [each for each in group if each not in apart]
        if len(plain) == len(group) > 1:
            patterns.append(str(Path(glob.escape(str(folder)), f"*{suffix}")))
        else:
            patterns += map(str, plain)
    return patterns
