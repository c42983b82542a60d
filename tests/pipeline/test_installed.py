"""crossproof as a stranger has it: installed outside the checkout, by a user who is not root."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import REPOSITORY

pytestmark = pytest.mark.slow

_OURS = ("PYTHON", "CROSSPROOF_", "XDG_", "VIRTUAL_ENV")


class Stranger:
    """This user, or `nobody` in place of root, with an empty home and so an empty store."""

    def __init__(self, home):
        self.home = home
        self.tools = home / "tööls, mine/bin"
        self._identity = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._env = {name: text for name, text in os.environ.items() if not name.startswith(_OURS)}
        self._env |= {"HOME": str(home), "TMPDIR": str(home), "PATH": "/usr/bin:/bin"}
        self._env = pip_settings() | self._env
        self.give(home)

    def give(self, folder):
        if self._identity:
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, self._identity["user"], self._identity["group"])
        return folder

    def run(self, *argv, cwd=None, status=0):
        done = self._run(argv, cwd)
        assert done.returncode == status, done.stdout + done.stderr
        self.last_stderr = done.stderr
        return done.stdout

    def python(self):
        """The tests' own may be in root's home."""
        for python in (os.path.realpath(sys.executable), "/usr/bin/python3"):
            if self._run(["env", python, "-c", "import tomllib, venv"]).returncode == 0:
                return python
        pytest.skip("no Python 3.11 here may be run by a user who is not root")

    def _run(self, argv, cwd=None):
        settings = {"cwd": cwd or self.home, "env": self._env, **self._identity}
        return subprocess.run(argv, capture_output=True, text=True, **settings)


def pip_settings():
    """The index may be named in a file that only the tests' own user reads."""
    names = ("index-url", "cert", "trusted-host", "proxy")
    get = (sys.executable, "-m", "pip", "config", "get")
    asked = {name: output_of(*get, f"global.{name}", check=False) for name in names}
    return {f"PIP_{name.upper().replace('-', '_')}": text for name, text in asked.items() if text}


def output_of(*argv, check=True):
    return subprocess.run(argv, check=check, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="module")
def stranger():
    # Only their owner may enter pytest's own folders.
    with tempfile.TemporaryDirectory(prefix="zoë, at home ") as home:
        yield Stranger(Path(home))


@pytest.fixture(scope="module")
def source(stranger):
    """A git repository of the checkout as it is now, committed or not."""
    folder = stranger.home / "source"
    listed = output_of("git", "-C", REPOSITORY, "ls-files", "-zco", "--exclude-standard")
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ("git", "-C", stranger.give(folder), "-c", "user.name=A", "-c", "user.email=a@b.invalid")
    for arguments in (["init"], ["add", "."], ["commit", "--message=All"]):
        stranger.run(*git, *arguments)
    return folder


@pytest.fixture(scope="module")
def pip(stranger, source):
    """Runs pip in a new environment. Debian's Python comes without it."""
    stranger.run(stranger.python(), "-m", "venv", "--without-pip", stranger.tools.parent)
    own = shutil.copytree(Path(find_spec("pip").origin).parent, stranger.home / "borrowed/pip")
    stranger.give(own.parent)
    return lambda *arguments: stranger.run(stranger.tools / "python", own, *arguments)


@pytest.fixture(scope="module")
def wheel(stranger, source, pip):
    pip("wheel", "--no-deps", "--wheel-dir", stranger.home / "dist", source)
    return next(stranger.home.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def installed(source, pip, wheel):
    pip("install", "--no-compile", "--constraint", source / "requirements.txt", wheel)


@pytest.fixture
def project(stranger, installed):
    folder = Path(tempfile.mkdtemp(prefix="my projéct, ", dir=stranger.home))
    shutil.copy(REPOSITORY / "examples/models/digits_mlp.onnx", folder / "model.onnx")
    (folder / "noxfile.py").write_text("import crossproof\ncrossproof.add_sessions()\n")
    return stranger.give(folder)


def test_the_wheel_holds_every_data_file(wheel):
    packed = set(zipfile.ZipFile(wheel).namelist())
    for folder, place in [
        ("ci/crossproof", "crossproof"),
        *(
            (each, f"crossproof/data/{each}")
            for each in ("runners", "targets", "toolchains", "workflows")
        ),
    ]:
        files = [path for path in (REPOSITORY / folder).rglob("*") if path.is_file()]
        wanted = {f"{place}/{path.relative_to(REPOSITORY / folder)}" for path in files}
        assert {name for name in wanted if "__pycache__" not in name} <= packed


def test_one_command_fetches_all_and_tests_a_model(stranger, project):
    said = stranger.run(stranger.tools / "crossproof", "test", "model.onnx", cwd=project)
    assert "9 cases: 9 pass" in said
    assert list(stranger.home.glob(".cache/crossproof/toolchains/*/arm-gcc-*"))
    assert stranger.last_stderr.index("Downloading qemu") < stranger.last_stderr.index("Packaging")


def test_every_session_works_from_a_users_noxfile(stranger, project):
    def nox(*arguments):
        return stranger.run(stranger.tools / "nox", *arguments, cwd=project)

    (project / "crossproof.yaml").write_text("targets: hifi4\nmodels: model.onnx\n")
    assert "xtensa-gcc" in nox("-s", "fetch-toolchain")
    nox("-s", "build-target(hifi4)")
    assert list(project.glob("build/crossproof/images/hifi4/onnx/*.elf"))
    nox("-s", "package-target", "--", "hifi4")
    assert "3 pass" in nox("-s", "replay", "--", "build/crossproof/bundles/hifi4.tar.gz")
    assert "3 pass" in nox("-s", "test-target", "--", "thumbv6m", "model.onnx")
    assert "3 pass" in nox()


def test_a_read_only_project_needs_only_another_out(stranger, project):
    command = (stranger.tools / "crossproof", "test", "model.onnx", "--target", "thumbv6m")
    project.chmod(0o555)
    stranger.run(*command, cwd=project, status=2)
    assert "3 cases: 3 pass" in stranger.run(*command, "--out", "../résultats, 2", cwd=project)


def test_the_examples_for_pytest_run_from_the_wheel(stranger, source, pip, project):
    wanted = ("pytest", "hypothesis", "pip")  # One example downloads its sources.
    pip("install", "--no-compile", "--constraint", source / "requirements.txt", *wanted)
    examples = stranger.give(shutil.copytree(source / "examples/pytest", project / "examples"))
    command = (stranger.tools / "pytest", "--crossproof-target=thumbv6m", "-rN")
    said = stranger.run(*command, cwd=examples / "tail_bug", status=1)
    assert "pairs = [(0, 0), (0, 0), (0, 0)]" in said
    assert "Mismatched elements: 1 / 3" in said
    said = stranger.run(*command, cwd=examples / "cmsis_dsp")
    assert "4 passed" in said


def test_an_install_from_a_git_url_works(stranger, source, pip, project):
    pip("install", "--no-compile", "--no-deps", "--force-reinstall", f"git+{source.as_uri()}")
    (record,) = stranger.tools.parent.glob("lib/*/*/crossproof-*/direct_url.json")
    assert json.loads(record.read_text())["vcs_info"]["vcs"] == "git"
    command = (stranger.tools / "crossproof", "test", "model.onnx", "--target", "thumbv6m")
    assert "3 cases: 3 pass" in stranger.run(*command, "--no-cache", cwd=project)
