"""A small apt repository, served on loopback."""

import hashlib
import io
import tarfile
import threading
from urllib.parse import unquote, urlsplit

from tests.store.web import Link, Server


class Mirror(Server):
    """Also answers as a proxy, for any host."""

    def __init__(self):
        self.pool: dict[str, bytes] = {}
        self.asked = []
        self.stalling = False
        """While true, a package's download stops half-way and sets `stalled`."""
        self.stalled = threading.Event()
        self._records: dict[str, str] = {}
        super().__init__()

    def publish(self, name, files, version="1", **fields):
        """As on a real mirror, the version before it is deleted."""
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\nDescription: test\n"
        control += "".join(
            f"{key.title().replace('_', '-')}: {value}\n" for key, value in fields.items()
        )
        deb = _deb(control, files)
        self.pool = {file: data for file, data in self.pool.items() if file.split("_")[0] != name}
        self.pool[f"{name}_{version}.deb"] = deb
        self._records[name] = (
            f"{control}Filename: {name}_{version}.deb\nSize: {len(deb)}\n"
            f"SHA256: {hashlib.sha256(deb).hexdigest()}\n"
        )

    @property
    def downloads(self):
        return sorted(file for file in self.asked if file.endswith(".deb"))

    def _content(self, file):
        index = "\n".join(self._records.values()).encode()
        release = (
            "Date: Sat, 01 Jan 2000 00:00:00 UTC\n"
            f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
        )
        return {"Packages": index, "Release": release.encode(), **self.pool}.get(file)

    def answer(self, request):
        file = unquote(urlsplit(request.path).path).rpartition("/")[2]
        self.asked.append(file)
        if (body := self._content(file)) is None:
            request.reply(404)
        elif self.stalling and file.endswith(".deb"):
            request.reply(200, body, cut_at=len(body) // 2)
            self.stalled.set()
            self.closed.wait()
        else:
            request.reply(200, body)


def _deb(control, files):
    """Written here because dpkg-deb will not build the faulty packages that some tests need."""
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": _tar({"control": control}),
        "data.tar": _tar(files),
    }
    return b"!<arch>\n" + b"".join(
        f"{name:<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data
        for name, data in members.items()
    )


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"./{path}")
            if isinstance(content, Link):
                member.type = tarfile.LNKTYPE if content.hard else tarfile.SYMTYPE
                member.linkname = content.target
                archive.addfile(member)
            else:
                data = content.encode() if isinstance(content, str) else content
                member.size = len(data)
                member.mode = 0o755 if "bin/" in path else 0o644
                archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
