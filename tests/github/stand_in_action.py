"""Stands in for GitHub's cache and artifact actions under act, with a folder for their service.

It keeps what the workflow relies on: paths relative to their common ancestor, no file modes, no
hidden files, a failure for a missing artifact, and no folder for a pattern's only match.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from urllib.parse import quote, unquote

SERVICE = Path(os.environ["STAND_IN_SERVICE"])
ARTIFACTS = SERVICE / "artifacts"
BASELINES = SERVICE.with_name("baselines")
"""These alone last from one run to the next."""


def upload(inputs):
    paths = [Path(line) for line in inputs["path"].splitlines()]
    root = Path(os.path.commonpath([path.parent for path in paths]))
    files = [file for path in paths for file in (path, *path.rglob("[!.]*")) if file.is_file()]
    if not files:
        sys.exit(f"No files were found for {inputs['name']}")
    if inputs["name"] == os.environ.get("STAND_IN_LOSES"):
        return
    for file in files:
        copy = ARTIFACTS / inputs["name"] / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def download(inputs):
    found = [ARTIFACTS / inputs["name"]] if inputs["name"] else [*ARTIFACTS.glob(inputs["pattern"])]
    for artifact in found:
        folder = Path(inputs["path"], artifact.name if len(found) > 1 else "")
        shutil.copytree(artifact, folder, dirs_exist_ok=True)


def restore(inputs):
    """Lends the tests' own store and cache, since the job has no network."""
    if inputs["path"].endswith("-baseline"):
        saved = (
            each
            for each in BASELINES.glob("*")
            if unquote(each.name).startswith(inputs["restore-keys"])
        )
        if latest := max(saved, default=None):
            shutil.copytree(latest, inputs["path"])
        return
    for path in map(Path, inputs["path"].splitlines()):
        path.parent.mkdir(parents=True, exist_ok=True)
        lent = os.environ["STAND_IN_HOME"] / path.relative_to(os.environ["CROSSPROOF_HOME"])
        if lent.exists():
            path.symlink_to(lent)
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        outputs.write(f"key={inputs['key']}\n")


def save(inputs):
    first = Path(inputs["path"].splitlines()[0])
    key = quote(inputs["key"], safe="")
    (SERVICE / "caches" / key).write_text(first.name)
    if first.name.endswith("-baseline"):
        shutil.copytree(first, BASELINES / key, dirs_exist_ok=True)


if __name__ == "__main__":
    actions = {action.__name__: action for action in (upload, download, restore, save)}
    actions[sys.argv[1]](json.loads(os.environ["INPUTS"]))
