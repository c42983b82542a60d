"""What `--docker` decides, and says, before it has an engine."""

import ast
import json
import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.docker.engine import connect
from crossproof.docker.program import OLDEST_PYTHON, packed_server
from crossproof.docker.view import View, named_by, with_neighbours
from crossproof.execute.step import Step
from tests.support import c_model, crossproof, in_process, write_project


@pytest.fixture
def no_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    monkeypatch.setenv("CROSSPROOF_DOCKER_BASE", "unused")


def project(folder, **docker):
    return write_project(folder, {"models": [c_model("k.c")], "docker": docker}, {"k.c": ""})


def touch(*paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.mark.parametrize("command", ["test", "fetch", "replay some.tar.gz"])
def test_no_engine_is_a_failure_of_the_environment(tmp_path, no_engine, command):
    run = crossproof(project(tmp_path), *command.split(), "--docker")
    assert run.status == 3
    assert f"No Docker engine answers at unix://{tmp_path}/no.sock: No such file" in run.stderr


def test_no_engine_leaves_no_earlier_results(tmp_path, no_engine):
    assert (crossproof(project(tmp_path), "test").out / "results.json").exists()
    run = crossproof(project(tmp_path), "test", "--docker")
    assert (run.status, (run.out / "results.json").exists()) == (3, False)


def test_a_socket_that_we_may_not_use_is_told_from_a_missing_one(monkeypatch):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/s")
        listener.listen()
        Path(folder, "s").chmod(0)
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        monkeypatch.setenv("HOME", folder)
        os.seteuid(user or 65534)  # No mode keeps root out.
        try:
            with pytest.raises(EnvironmentFailure, match=r"no permission .*\nJoin the group"):
                connect()
        finally:
            os.seteuid(user)


@pytest.mark.parametrize(
    ("docker", "said"),
    [
        ({"mounts": ["missing"]}, "missing does not exist"),
        ({"mounts": ["/usr"]}, "would hide the image's own files"),
        ({"base": "a\nRUN b"}, "docker.base"),
        ({"packages": ["--allow-unauthenticated"]}, "docker.packages"),
        ({"memory": "1 MiB"}, "docker.memory"),
    ],
)
def test_bad_settings_are_refused(tmp_path, no_engine, docker, said):
    run = in_process(project(tmp_path, **docker), "build", "--docker")
    assert run.status == 2
    assert "crossproof.yaml:" in run.stderr
    assert said in run.stderr


def test_a_view_follows_links_and_leaves_the_system_alone(tmp_path):
    touch(tmp_path / "project/a.c", tmp_path / "elsewhere/b.c")
    (tmp_path / "project/b.c").symlink_to("../elsewhere/b.c")
    asked = [*with_neighbours(tmp_path / "project/b.c"), tmp_path / "missing"]
    view = View().with_readable([*asked, *map(Path, ("/", "/etc", "/usr/include", "/proc/1"))])
    assert view.readable == {tmp_path / "project", tmp_path / "elsewhere"}


def test_a_project_in_the_home_folder_shows_the_store_and_no_other_dot_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    names = (".aws/credentials", ".cache/store/cc", ".cargo/config.toml", "token", "k.c")
    touch(*(tmp_path / name for name in names))
    config = with_neighbours(tmp_path / ".cargo/config.toml")
    view = View().with_readable([tmp_path, tmp_path / ".cache/store", *config])
    assert view.readable == {tmp_path / name for name in ("", ".cache/store", ".cargo/config.toml")}
    assert view.hidden() == [tmp_path / name for name in (".aws", ".cache", ".cargo", "token")]


def test_credentials_are_hidden_at_any_depth_unless_they_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSPROOF_HOME", str(tmp_path))
    secret = (".env", "app/.env.local", "app/deploy/prod.env", "app/keys/id_rsa", "lib/.git/config")
    secret += (".git/modules/vendor/nn/config", "rust/.cargo/credentials.toml", "tools/.npmrc")
    plain = ("app/env.h", "app/config", ".git/HEAD", "rust/.cargo/config.toml", "board.env")
    touch(*(tmp_path / name for name in (*secret, *plain, "ci/.aws/.env", "toolchains/a/.env")))
    view = View().with_readable([tmp_path, tmp_path / "board.env"])
    assert view.hidden() == sorted(tmp_path / name for name in (*secret, "ci/.aws"))


def test_only_arguments_that_name_an_input_ask_for_a_mount():
    argv = [
        "/opt/cc",
        "-I/a",
        "-isystem",
        "/b",
        "--sysroot=/c",
        "-DHOME=/d",
        "-ffile-prefix-map=/e",
    ]
    assert list(named_by(Step(argv, Path("/cwd")))) == ["/cwd", "/a", "/b", "/c"]


def test_the_server_needs_nothing_but_an_old_python():
    sent = set()
    for name, source in json.loads(packed_server()):
        tree = ast.parse(source, feature_version=OLDEST_PYTHON)
        imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
        imported |= {
            each.name
            for node in ast.walk(tree)
            if isinstance(node, ast.Import)
            for each in node.names
        }
        assert {each.partition(".")[0] for each in imported - sent} <= sys.stdlib_module_names
        sent.add(name)
    assert "crossproof.execute.deadline" in sent
