"""A release that lacks a package, and an apt source's `fallback_release`."""

import hashlib
import subprocess

import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import Recipe
from tests.store.apt_mirror import _deb
from tests.store.machine import TOOL


def publish(root, release, packages, label="Debian", components=("main",)):
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    index, names = "", [f"{each}/binary-{architecture}/Packages" for each in components]
    root.mkdir(exist_ok=True)
    for package, version in packages.items():
        control = f"Package: {package}\nVersion: {version}\nArchitecture: all\nDescription: x\n"
        deb = _deb(control, TOOL)
        (root / f"{package}_{version}.deb").write_bytes(deb)
        index += f"{control}Filename: {package}_{version}.deb\nSize: {len(deb)}\n"
        index += f"SHA256: {hashlib.sha256(deb).hexdigest()}\n\n"
    for name in names:
        (root / "dists" / release / name).parent.mkdir(parents=True)
        (root / "dists" / release / name).write_text(index)
    digest = f"{hashlib.sha256(index.encode()).hexdigest()} {len(index)}"
    (root / "dists" / release / "Release").write_text(
        f"Origin: {label}\nLabel: {label}\nVersion: 26.04\nCodename: {release}\n"
        f"Components: {' '.join(components)}\nArchitectures: {architecture}\n"
        "Date: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n"
        + "".join(f" {digest} {name}\n" for name in names)
    )


@pytest.fixture
def version_of(machine, tmp_path):
    def install(package, *, label="Debian", accept_unsigned=True):
        root = tmp_path / "debian"
        publish(root, "new", {"kept": "2"}, label)
        publish(root, "old", {"kept": "1", "dropped": "1"}, label)
        machine.write("sources.list", f"deb [trusted=yes] copy:{root} new main\n")
        if accept_unsigned:
            machine.write(
                "apt.conf.d/unsigned",
                'Acquire::AllowInsecureRepositories "1"; APT::Get::AllowUnauthenticated "1";\n',
            )
        source = {"type": "apt", "packages": package, "fallback_release": "old"}
        return machine.store().ensure("kit", Recipe(sources=[source])).packages[0].version

    return install


def test_prefers_the_machines_own_release(version_of):
    assert version_of("kept") == "2"


def test_takes_a_dropped_package_from_the_other(version_of):
    assert version_of("dropped") == "1"


def test_the_other_release_must_be_signed(version_of):
    with pytest.raises(EnvironmentFailure, match="not signed"):
        version_of("dropped", accept_unsigned=False)


def test_only_a_debian_mirror_is_asked(version_of):
    with pytest.raises(EnvironmentFailure, match="dropped"):
        version_of("dropped", label="Ubuntu")


@pytest.fixture
def refusal(machine, tmp_path):
    """What an Ubuntu with these sources says to a recipe of packages that it does not have."""
    root = tmp_path / "ubuntu"
    for release in ("new", "new-security"):
        publish(root, release, {"kept": "2"}, "Ubuntu", ("main", "universe"))

    def refusal(*sources):
        lines = (
            f"deb [trusted=yes] {each.replace('MIRROR', f'copy:{root}')}\n" for each in sources
        )
        machine.write("sources.list", "".join(lines))
        with pytest.raises(EnvironmentFailure) as failure:
            machine.install("kept dropped g++")
        return str(failure.value)

    return refusal


def test_a_release_is_said_to_lack_a_package(refusal):
    message = refusal("MIRROR new-security main universe", "MIRROR new main universe")
    assert message.startswith("Ubuntu 26.04 (new) has no package dropped or g++ for ")
    assert "--docker" in message
    assert "network" not in message and "universe" not in message


def test_a_dead_unrelated_source_is_not_taken_for_the_cause(refusal, dead_address):
    message = refusal("MIRROR new main universe", f"http://me:hunter2@{dead_address} vendor main")
    assert "has no package dropped" in message and dead_address in message
    assert "network" not in message and "hunter2" not in message


def test_a_component_that_is_not_enabled_is_named(refusal):
    assert "add-apt-repository universe" in refusal("MIRROR new main")


@pytest.mark.parametrize("readable", ["MIRROR new-security main universe", "MIRROR new main"])
def test_a_release_whose_lists_are_unread_is_not_said_to_lack_one(refusal, dead_address, readable):
    message = refusal(readable, f"http://{dead_address} new universe")
    assert "Check the network" in message and "has no package" not in message
