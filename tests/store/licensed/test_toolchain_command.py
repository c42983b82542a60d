"""`crossproof toolchain`."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from crossproof.cli.entry import main
from crossproof.store.receipt import read_receipt
from tests.store.licensed.bucket import OWNER, OWNER_SECRET
from tests.store.web import SCRIPT, Link, Web, sha256, tarball
from tests.support import write_project

ARCHIVE = tarball({"bin/real": SCRIPT, "bin/tool": Link("real"), "doc/manual": "trimmed away"})
AWKWARD = "it's $(touch ran)\nOTHER=x"
AS_OWNER = {"AWS_ACCESS_KEY_ID": OWNER, "AWS_SECRET_ACCESS_KEY": OWNER_SECRET}


def define(folder, **more):
    recipe = {
        "sources": {"from": "kit.tgz", "sha256": sha256(ARCHIVE)},
        "trim": {"keep": "bin"},
        "paths": {"tool": "bin/tool"},
        "env": {"KIT_NOTE": AWKWARD},
    }
    write_project(folder, {"define": {"toolchains": {"kit": recipe | more}}})


@pytest.fixture
def toolchain(tmp_path, monkeypatch, capsys):
    (tmp_path / "kit.tgz").write_bytes(ARCHIVE)
    define(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSPROOF_HOME", str(tmp_path / "home"))

    def toolchain(*arguments, status=0):
        actual = main(["toolchain", *arguments])
        toolchain.out, toolchain.err = capsys.readouterr()
        assert actual == status, toolchain.err
        return toolchain.err if status else toolchain.out

    return toolchain


def installs():
    return sorted(Path("home").glob("*/*/kit-*"))


def test_pin_prints_a_source_for_each_kind_of_place(toolchain, bucket, set_variables):
    set_variables(bucket.variables, AS_OWNER)
    with Web() as web:
        sources = [web.publish("kit", ARCHIVE), bucket.publish("kit", ARCHIVE)]
        sources.append({"from": "kit.tgz", "sha256": sha256(ARCHIVE)})
        assert yaml.safe_load(toolchain("pin", *(each["from"] for each in sources))) == sources
        page = web.publish("login", b"<html>Sign in</html>")["from"]
        assert "HTML page" in toolchain("pin", page, status=3)
        assert "offline" in toolchain("pin", sources[0]["from"], "--offline", status=3)


def test_nothing_reaches_the_debug_log_of_a_caller_such_as_nox(
    toolchain, bucket, issuer, set_variables, caplog
):
    set_variables(bucket.variables, issuer.job_variables)
    source = bucket.publish("kit", ARCHIVE)
    caplog.set_level("DEBUG")
    toolchain("pin", source["from"])
    assert issuer.issued[-1] not in caplog.text
    toolchain("env", "kit", "--verbose")
    assert caplog.text == ""


def test_env_keeps_text_as_text_in_a_shell(toolchain, tmp_path):
    script = toolchain("env", "kit") + 'tool; "$CROSSPROOF_KIT_TOOL"; printf %s "$KIT_NOTE"'
    assert subprocess.check_output(["sh", "-ec", script], text=True) == f"tool\ntool\n{AWKWARD}"
    assert not (tmp_path / "ran").exists()


def test_env_appends_to_githubs_files(toolchain, set_variables, tmp_path):
    assert "GITHUB_ENV" in toolchain("env", "kit", "--github", status=2)
    set_variables(GITHUB_ENV=tmp_path / "env", GITHUB_PATH=tmp_path / "path")
    (tmp_path / "env").write_text("EARLIER=1\n")
    toolchain("env", "kit", "--github")
    earlier, tool, opening, *value, closing = (tmp_path / "env").read_text().splitlines()
    folder = tmp_path / installs()[0] / "bin"
    assert (earlier, tool) == ("EARLIER=1", f"CROSSPROOF_KIT_TOOL={folder}/tool")
    assert (opening, "\n".join(value)) == (f"KIT_NOTE<<{closing}", AWKWARD)
    assert (tmp_path / "path").read_text() == f"{folder}\n"


def test_list_and_remove(toolchain, tmp_path):
    assert "Nothing is installed" in toolchain("list")
    toolchain("env", "kit")
    (old,) = installs()
    define(tmp_path, trim={}, licensed=True)
    toolchain("env", "kit")
    rows = [line.split() for line in toolchain("list").splitlines() if line.startswith("kit ")]
    assert [row[3] for row in rows] == ["unused", "licensed"]
    assert "left out of the matrix" in toolchain.out
    toolchain("remove", "--unused")
    assert len(installs()) == 1
    assert not old.exists()
    toolchain("remove", "kit")
    assert installs() == list(tmp_path.glob("home/*/*/.staging/*")) == []


def test_an_install_is_unused_only_when_every_project_has_left_it(toolchain, tmp_path):
    toolchain("env", "kit")
    (shared,) = installs()
    for name in ("changes", "goes"):
        define(tmp_path / name)
        toolchain("env", "kit", "--config", name)
    define(tmp_path, trim={})
    assert "Nothing to remove" in toolchain("remove", "--unused")
    define(tmp_path / "changes", trim={})
    shutil.copy("kit.tgz", "changes")
    toolchain("env", "kit", "--config", "changes")
    assert "Nothing to remove" in toolchain("remove", "--unused", "kit")
    shutil.rmtree("goes")
    toolchain("remove", "--unused")
    assert (shared.exists(), len(installs())) == (False, 1)


def test_an_install_with_no_record_of_its_users_goes_only_by_name(toolchain, tmp_path):
    toolchain("env", "kit")
    shutil.rmtree(installs()[0].parent / ".users")
    define(tmp_path, trim={})
    assert "remove --unused kit" in toolchain("remove", "--unused")
    assert len(installs()) == 1
    toolchain("remove", "--unused", "kit")
    assert installs() == []


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["remove"], 2, "Remove what?"),
        (["remove", "../.."], 2, "Unknown toolchain"),
        (["env", "kti"], 2, "Did you mean 'kit'?"),
        (["env", "hifi4"], 2, "Use --target hifi4"),
        (["env"], 2, "needs a toolchain's name"),
        (["list", "--unused"], 2, "belongs to `crossproof toolchain remove`"),
        (["pin", "absent.tgz"], 3, "is not a file"),
        (["push", "kit"], 3, "CROSSPROOF_STORE is not set"),
        (["env", "cadence-hifi4"], 3, "names no core"),
    ],
)
def test_a_mistake_is_explained(toolchain, arguments, status, words):
    assert words in toolchain(*arguments, status=status)


def test_a_pushed_toolchain_outlives_its_sources(toolchain, bucket, issuer, monkeypatch, tmp_path):
    for name, value in (bucket.variables | AS_OWNER).items():
        monkeypatch.setenv(name, value)
    printed = toolchain("push", "kit")
    digest = read_receipt(installs()[0]).digest
    shutil.rmtree("home")
    assert toolchain("push", "kit") == printed
    frozen = yaml.safe_load(printed)["define"]["toolchains"]["kit"]["frozen"]
    define(tmp_path, frozen=frozen)

    # With no identity, as on a fork, the sources are used, and that is said.
    shutil.rmtree("home")
    for name in AS_OWNER:
        monkeypatch.delenv(name)
    toolchain("env", "kit")
    assert "kit is not the frozen copy" in toolchain.err
    monkeypatch.setenv("CROSSPROOF_OIDC_TOKEN", issuer.token(aud="other"))
    assert "STS refused" in toolchain("env", "kit", status=3)

    shutil.rmtree("home")
    Path("kit.tgz").unlink()
    monkeypatch.setenv("CROSSPROOF_OIDC_TOKEN", issuer.token())
    assert subprocess.check_output(["sh", "-ec", toolchain("env", "kit") + "tool"]) == b"tool\n"
    assert read_receipt(installs()[0]).digest == digest
    assert "refused s3:PutObject" in toolchain("push", "kit", status=3)

    define(tmp_path, frozen=frozen, paths={"tool": "bin/tool", "real": "bin/real"})
    assert "frozen before its recipe had the paths real" in toolchain("env", "kit", status=3)
    define(tmp_path, frozen={platform.machine(): bucket.publish("plain.tgz", ARCHIVE)})
    assert "holds no whole install" in toolchain("env", "kit", status=3)
