"""The `conda` and `pypi` sources, each against a registry on loopback."""

import io
import json
import os
import platform
import shlex
import sys
import zipfile

import pytest

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.config.recipe import Recipe
from tests.store.machine import kept, output_of
from tests.store.web import SCRIPT, sha256, tarball


def install(machine, **source):
    recipe = Recipe.model_validate({"sources": [source], "paths": {"tool": "bin/tool"}})
    return machine.store().ensure("kit", recipe)


@pytest.fixture
def channel(web, tmp_path, monkeypatch):
    from rattler import Subdir

    records = {}
    for name, version, depends, files in [
        ("tool", "1.0", ["data"], {"bin/tool": SCRIPT}),
        ("tool", "2.0", [], {"bin/tool": "#!/bin/sh\necho two\n"}),
        ("data", "1.0", [], {"share/data": "x"}),
    ]:
        file, content = f"{name}-{version}-0.tar.bz2", tarball(files | {"info/files": ""}, "bz2")
        records[file] = {"name": name, "version": version, "depends": depends, "subdir": "noarch"}
        records[file] |= {"build": "0", "build_number": 0, "sha256": sha256(content)}
        web.publish(f"ours/noarch/{file}", content)
    web.publish("ours/noarch/repodata.json", json.dumps({"packages": records}).encode())
    web.publish(f"ours/{Subdir.current()}/repodata.json", b'{"packages": {}}')
    settings = tmp_path / "condarc"
    settings.write_text(f"channel_alias: {web.url}")
    for name in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS", "MAMBARC"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CONDARC", str(settings))
    return settings


def conda(machine, packages, **more):
    return install(machine, type="conda", channel="ours", packages=packages, **more)


@pytest.mark.usefixtures("channel")
def test_conda_solves_on_the_machines_mirror(machine):
    assert output_of(conda(machine, "tool").paths["tool"]) == "two\n"
    old = conda(machine, "tool 1.*")
    assert kept(old) == {"bin/tool", "share/data"}
    assert [(each.name, each.version) for each in old.packages] == [
        ("data", "1.0"),
        ("tool", "1.0"),
    ]
    assert kept(conda(machine, "tool 1.*", dependencies=False)) == {"bin/tool"}
    assert kept(conda(machine, "tool 1.*", dependencies=["other-*"])) == {"bin/tool"}
    assert kept(conda(machine, "tool 1.*", dependencies=["da*"])) == kept(old)


@pytest.mark.usefixtures("channel")
def test_the_folder_that_ci_saves_holds_only_installs(machine):
    roots = {conda(machine, "tool").root, machine.install().root}
    saved = [path for path in (machine.home / "toolchains").rglob("*") if path.is_file()]
    assert [path for path in saved if roots.isdisjoint(path.parents) and path.stat().st_size] == []


def test_conda_tries_the_next_mirror(machine, web, channel):
    channel.write_text(f"mirrored_channels: {{ours: ['{web.url}/gone', '{web.url}/ours']}}")
    assert output_of(conda(machine, "tool").paths["tool"]) == "two\n"


@pytest.mark.usefixtures("channel")
def test_conda_refuses_what_it_cannot_vouch_for(machine, web):
    with pytest.raises(EnvironmentFailure, match=r"tool 3\.\*"):
        conda(machine, "tool 3.*")
    with pytest.raises(EnvironmentFailure, match="Cannot fetch kit"):
        conda(machine, f"tool[sha256={'0' * 64}]")
    with pytest.raises(UsageError, match="Cannot read the conda packages"):
        conda(machine, "tool [[")
    web.publish("ours/noarch/tool-2.0-0.tar.bz2", tarball({"bin/tool": "other"}, "bz2"))
    with pytest.raises(EnvironmentFailure, match="wrong SHA-256"):
        conda(machine, "tool")
    assert machine.installs == machine.litter == []


@pytest.fixture
def wheels(web, monkeypatch):
    pins, links = {}, ""
    for architecture in (platform.machine(), "s390x"):
        python = "cp39" if architecture == "s390x" else f"cp3{sys.version_info.minor}"
        tag, buffer = f"{python}-{python}-manylinux_2_28_{architecture}", io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            tool = zipfile.ZipInfo("bin/tool")
            tool.external_attr = 0o100755 << 16
            wheel.writestr(tool, f"#!/bin/sh\necho {architecture}\n")
            metadata = "Metadata-Version: 2.1\nName: kit\nVersion: 1.0\nRequires-Dist: torch\n"
            wheel.writestr("kit-1.0.dist-info/METADATA", metadata)
            wheel.writestr("kit-1.0.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        published = web.publish(f"kit-1.0-{tag}.whl", buffer.getvalue())
        pins[architecture] = {"tag": tag, "sha256": published["sha256"]}
        links += f'<a href="{published["from"]}">wheel</a>'
    web.publish("simple/kit/", f"<!DOCTYPE html>{links}".encode())
    web.headers = {"Content-Type": "text/html"}
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"{web.url}/simple")
    return pins


def pypi(machine, wheels, **more):
    return install(machine, type="pypi", package="kit", version="1.0", wheels=wheels, **more)


def test_pypi_takes_one_wheel_for_any_architecture(machine, web, wheels):
    assert output_of(pypi(machine, wheels).paths["tool"]) == f"{platform.machine()}\n"
    assert output_of(pypi(machine, wheels, architecture="s390x").paths["tool"]) == "s390x\n"
    assert not any("torch" in path for path, _ in web.requests)


def test_pip_gets_what_this_python_needs_to_start(machine, wheels, tmp_path, monkeypatch):
    """As the one that setup-python installs outside the folder that it was built for."""
    libraries = os.pathsep.join([str(tmp_path), *filter(None, [os.getenv("LD_LIBRARY_PATH")])])
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\n[ "$LD_LIBRARY_PATH" = {shlex.quote(libraries)} ] || exit 127\n'
        f'exec {shlex.quote(sys.executable)} "$@"\n'
    )
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("LD_LIBRARY_PATH", libraries)
    assert output_of(pypi(machine, wheels).paths["tool"]) == f"{platform.machine()}\n"


@pytest.mark.slow
def test_pypi_takes_this_pythons_wheel_from_a_list(machine, wheels):
    own = wheels[platform.machine()]
    other = {"tag": "cp27-none-any", "sha256": "0" * 64}
    with pytest.raises(EnvironmentFailure, match=r"for this Python, cp3\d+\.\nIt has one for cp27"):
        pypi(machine, {"any": [other]})
    assert (
        output_of(pypi(machine, {"any": [other, own]}).paths["tool"]) == f"{platform.machine()}\n"
    )


def test_pypi_refuses_a_wheel_that_is_not_the_pinned_one(machine, wheels):
    with pytest.raises(EnvironmentFailure, match="pins no wheel of kit for riscv64"):
        pypi(machine, wheels, architecture="riscv64")
    wheels["s390x"]["sha256"] = "0" * 64
    with pytest.raises(EnvironmentFailure, match="Expected sha256 0000"):
        pypi(machine, wheels, architecture="s390x")
    assert machine.installs == machine.litter == []
