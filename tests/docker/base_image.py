"""Makes base images of this machine's distribution from its own mirrors, with no root.

The store unpacks the packages. No maintainer script runs: the few files that they would make are
written here, which is enough for apt to install more.
"""

import io
import os
import secrets
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store

_ESSENTIAL = (
    "apt base-files base-passwd bash coreutils dash debianutils diffutils dpkg findutils grep gzip "
    "init-system-helpers libc-bin libc6 mawk perl-base sed tar"
)
_LEFT_OUT = ["usr/share/{doc,info,locale,man}", "usr/lib/*/gconv", "usr/lib/python3*/test"]
_FOLDERS = (
    "etc/alternatives proc root run sys usr/local/share var/cache/apt/archives/partial "
    "var/lib/apt/lists/partial var/lib/dpkg/alternatives var/lib/dpkg/info var/lib/dpkg/updates "
    "tmp var/tmp var/log/apt usr/share/man/man1"
)
_OF_THIS_MACHINE = (
    "etc/apt/sources.list",
    "etc/apt/trusted.gpg",
    "etc/apt/*/*",
    "etc/apt/*mirror*",
    "usr/share/keyrings/*",
    "etc/ssl/certs/ca-certificates.crt",
)


class Bases:
    def __init__(self, client):
        self._client = client
        self._made = []

    def make(self, packages=(), files=None, mirror=None):
        """Returns a new image's name. With `mirror`, its apt knows that address and no other."""
        name = f"crossproof-test-base:{secrets.token_hex(6)}"
        files = {"etc/made-for": name, **(files or {})}  # So that no other test has its id.
        if mirror:
            files["etc/apt/sources.list"] = f"deb [trusted=yes] {mirror} ./\n"
        with tempfile.TemporaryDirectory() as scratch:
            root, archive = Path(scratch, "root"), f"{scratch}/root.tar"
            _lay_out(_unpacked(packages), root)
            if not mirror:
                _copy_mirrors(root)
            for path, text in files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text)
                (root / path).chmod(0o755)
            with tarfile.open(archive, "w") as tar:
                tar.add(root, ".", filter=_as_installed)
            self._client.api.import_image_from_file(archive, *name.split(":"))
        self._made.append(name)
        return name

    def variant(self, base, instructions):
        """It counts as derived from `base`, and is removed with it."""
        name = f"{base}-{secrets.token_hex(3)}"
        dockerfile = io.BytesIO(f"FROM {base}\n{instructions}".encode())
        self._client.images.build(fileobj=dockerfile, tag=name, rm=True, forcerm=True)
        return name

    def derived(self, base):
        """The images that crossproof built from `base`."""
        layer = self._client.images.get(base).attrs["RootFS"]["Layers"][0]
        images = self._client.images.list("crossproof")
        return [each for each in images if each.attrs["RootFS"]["Layers"][0] == layer]

    def containers(self, base):
        ids = {self._client.images.get(base).id, *(each.id for each in self.derived(base))}
        return [each for each in self._client.api.containers(all=True) if each["ImageID"] in ids]

    def remove_all(self):
        for base in self._made:
            for container in self.containers(base):
                self._client.api.remove_container(container["Id"], force=True)
            layer = self._client.images.get(base).attrs["RootFS"]["Layers"][0]
            # What a failed build leaves has no name. Children are younger than their parents.
            images = [
                self._client.api.inspect_image(i) for i in self._client.api.images(quiet=True)
            ]
            for image in sorted(images, key=lambda each: each["Created"], reverse=True):
                if image["RootFS"].get("Layers", [""])[0] == layer:
                    self._client.api.remove_image(image["Id"], force=True)


def _unpacked(packages):
    source = {"type": "apt", "packages": [*_ESSENTIAL.split(), *packages]}
    recipe = Recipe.model_validate(
        {"sources": [source], "trim": {"drop": _LEFT_OUT}, "paths": {"root": "."}, "isolate": False}
    )
    return Store(locations.home(), LocalExecutor(), Progress()).ensure("docker-test-base", recipe)


def _lay_out(installation, root):
    shutil.copytree(installation.paths["root"], root, symlinks=True)
    for folder in _FOLDERS.split():
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "usr/bin/awk").symlink_to("mawk")
    (root / "var/lib/dpkg/status").write_text(_status(installation.packages))
    (root / "var/lib/dpkg/info/format").write_text("1\n")


def _copy_mirrors(root):
    for pattern in _OF_THIS_MACHINE:
        for path in Path("/").glob(pattern):
            if path.is_file() and os.access(path, os.R_OK):
                copy = root / path.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)


def _status(packages):
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    return "".join(
        f"Package: {each.name}\nStatus: install ok installed\nVersion: {each.version}\n"
        f"Architecture: {architecture}\nMaintainer: none\nDescription: unpacked\n\n"
        for each in packages
    )


def _as_installed(member):
    mode = 0o1777 if member.name in ("./tmp", "./var/tmp") else member.mode | 0o444
    mode |= 0o111 if mode & 0o100 else 0
    return member.replace(mode=mode, uid=0, gid=0, uname="root", gname="root", deep=False)
