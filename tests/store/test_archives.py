"""The `archive` source: mirrors, pins, and archives that must not be trusted."""

import io
import os
import random
import resource
import subprocess
import tarfile
import zipfile

import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import Recipe
from tests.store.machine import kept, output_of
from tests.store.web import SCRIPT, Link, sha256, tarball
from tests.support import COMMAND, crossproof, write_project

GOOD = tarball({"bin/tool": SCRIPT})
PAGE = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"


def fields(source):
    return {"sources": [source], "paths": {"tool": "bin/tool"}}


def install(machine, source):
    return machine.store().ensure("kit", Recipe.model_validate(fields(source)))


def assert_refused(machine, source, message):
    with pytest.raises(EnvironmentFailure, match=message):
        install(machine, source)
    assert machine.installs == machine.litter == []


def special(kind, link=""):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, link
    return member


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def project(folder, source):
    write_project(folder, {"define": {"toolchains": {"kit": fields(source)}}})
    return {**os.environ, "CROSSPROOF_HOME": str(folder / "home")}


@pytest.mark.parametrize(
    "content",
    [
        *(tarball({"bin/tool": SCRIPT}, each) for each in ("", "gz", "bz2", "xz")),
        zipped({"bin/tool": SCRIPT}),
        GOOD + b"a vendor's signature" * 100,
    ],
    ids=["tar", "gz", "bz2", "xz", "zip", "bytes after the gzip stream"],
)
def test_installs_an_archive(machine, web, content):
    installation = install(machine, web.publish("kit", content))
    assert output_of(installation.paths["tool"]) == "tool\n"
    assert installation.packages[0].sha256 == sha256(content)


def test_strips_moves_and_keeps_links_but_no_devices(machine, web):
    files = {
        "./kit-1.0/real": SCRIPT,
        "./kit-1.0/tool": Link("hard"),
        "./kit-1.0/hard": special(tarfile.LNKTYPE, "./kit-1.0/real"),
        "./kit-1.0/pipe": special(tarfile.FIFOTYPE),
    }
    installation = install(
        machine, {**web.publish("kit", tarball(files)), "strip": 1, "into": "bin"}
    )
    assert kept(installation) == {"bin/real", "bin/hard", "bin/tool"}
    assert output_of(installation.paths["tool"]) == "tool\n"


@pytest.mark.usefixtures("no_backoff")
def test_each_bad_mirror_is_named_and_the_next_is_tried(machine, web, dead_address, tmp_path):
    bad = [
        web.publish("login", PAGE)["from"],
        web.publish("old", tarball({"bin/tool": "old"}))["from"],
        f"{web.url}/gone",
        f"http://{dead_address}/kit",
        "store:kit.tgz",
        str(tmp_path / "absent.tgz"),
    ]
    good = web.publish("kit", GOOD)
    reasons = (
        r"(?s)login gave an HTML page.*old has the wrong SHA-256.*answered 404"
        r".*no connection.*CROSSPROOF_STORE is not set.*absent.tgz is not a file"
    )
    assert_refused(machine, {**good, "from": bad, "type": "archive"}, reasons)
    installation = install(machine, {**good, "from": [*bad, good["from"]]})
    assert output_of(installation.paths["tool"]) == "tool\n"
    assert any("gave an HTML page" in note for note in machine.progress.notes)


def test_another_mirror_of_the_same_archive_is_the_same_install(machine, web):
    first = install(machine, web.publish("one", GOOD))
    assert install(machine, web.publish("two", GOOD)).root == first.root
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../escaped": "x"}, "leads out of the archive's folder"),
        ({"bin/../../escaped": "x"}, "leads out of the archive's folder"),
        ({"OUTSIDE/escaped": "x"}, "leads out of the archive's folder"),
        ({"door": Link("OUTSIDE"), "door/escaped": "x"}, "written through a link"),
        ({"up": Link("../../..")}, "leads out of the prefix"),
        ({"rooted": Link("OUTSIDE")}, "leads out of the prefix"),
        ({"hard": special(tarfile.LNKTYPE, "../archive")}, "leads out of the archive's folder"),
        ({"hard": special(tarfile.LNKTYPE, "absent")}, "hard link to 'absent'"),
        ({"bin/tool/inner": "x"}, "both a file and a folder"),
    ],
)
def test_refuses_an_archive_that_leaves_its_folder(machine, web, tmp_path, files, message):
    def placed(each):
        if isinstance(each, Link):
            return Link(placed(each.target))
        return each.replace("OUTSIDE", str(tmp_path)) if isinstance(each, str) else each

    files = {"bin/tool": SCRIPT, **{placed(name): placed(each) for name, each in files.items()}}
    assert_refused(machine, web.publish("kit", tarball(files)), message)
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../escaped": "x"}), "leads out"),
        (tarball({"zeros": bytes(2 << 20)}), "more than its limit of 1 MiB"),
        (zipped({"zeros": bytes(2 << 20)}), "more than its limit of 1 MiB"),
        (tarball({str(each): "" for each in range(300)}), "more than its limit of 1 MiB"),
        (tarball({"noise": random.Random(0).randbytes(99_999)})[:50_000], "damaged archive"),
        (b"just some text", "not an archive"),
        (b"", "not an archive"),
    ],
    ids=["zip slip", "tar bomb", "zip bomb", "many files", "truncated", "text", "empty"],
)
def test_refuses_a_bad_archive_even_if_it_is_pinned(machine, web, content, message):
    assert_refused(machine, {**web.publish("kit", content), "max_unpacked": "1 MiB"}, message)


@pytest.mark.parametrize(
    "content", [random.Random(0).randbytes(200_000), bytes(200_000)], ids=["download", "unpack"]
)
@pytest.mark.slow
def test_a_write_that_fails_leaves_the_store_sound(machine, web, tmp_path, content):
    env = project(tmp_path, web.publish("kit", tarball({"bin/tool": SCRIPT, "big": content})))
    cramped = subprocess.run(
        [*COMMAND, "toolchain", "env", "kit"],
        cwd=tmp_path,
        env=env | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert cramped.returncode == 3, cramped.stderr
    assert "space" in cramped.stderr
    assert not list(tmp_path.glob("home/*/*/.staging/*"))
    assert crossproof(tmp_path, "toolchain", "env", "kit", env=env).status == 0


@pytest.mark.slow
def test_eight_processes_download_once(machine, web, tmp_path):
    env = project(tmp_path, web.publish("kit", GOOD))
    web.faults = [503]  # So that the first is still at work while the rest arrive.
    command = [*COMMAND, "toolchain", "env", "kit"]
    runs = [subprocess.Popen(command, cwd=tmp_path, env=env, stdout=-1) for _ in range(8)]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0] * 8
    assert len(web.requests) == 2


def test_offline_uses_only_what_is_on_this_machine(machine, web, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSPROOF_OFFLINE", "1")
    source = web.publish("kit", GOOD)
    assert_refused(machine, source, "this run is offline")
    with pytest.raises(EnvironmentFailure, match="kit is not installed"):
        machine.install()
    (tmp_path / "kit.tgz").write_bytes(GOOD)
    install(machine, {**source, "from": [source["from"], str(tmp_path / "kit.tgz")]})
    assert output_of(install(machine, source).paths["tool"]) == "tool\n"
    assert web.requests == []
    assert (tmp_path / "kit.tgz").exists()
