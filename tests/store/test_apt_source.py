"""Resolving and downloading, with the real apt."""

import hashlib
import shutil
from types import SimpleNamespace

import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.execute.local import BASE_ENVIRONMENT
from crossproof.store.installation import Package
from tests.store.machine import TOOL, output_of, recipe


def test_records_the_package_and_reports_its_bytes(machine, mirror):
    installation = machine.install()
    deb = mirror.pool["tool_1.deb"]
    assert installation.packages == (
        Package(name="tool", version="1", sha256=hashlib.sha256(deb).hexdigest()),
    )
    total, unit, amounts = machine.progress.tasks["Downloading kit"]
    assert (total, unit, sum(amounts)) == (len(deb), "bytes", len(deb))


def test_takes_dependencies_as_for_an_empty_machine(machine, mirror):
    depends = "dpkg (>= 1), absent | virtual, libc6, sound7"
    mirror.publish("tool", TOOL, depends=depends, recommends="extra")
    mirror.publish("dpkg", {"usr/a": ""}, version="2:1.0")  # The real machine has this one.
    mirror.publish("provider", {"usr/b": ""}, provides="virtual")
    mirror.publish("sound7", {"usr/c": ""}, depends="codec, dpkg")
    for name in ("libc6", "codec", "extra"):
        mirror.publish(name, {f"usr/{name}": ""})
    installation = machine.install(without=("sound*",))
    assert [package.name for package in installation.packages] == ["dpkg", "provider", "tool"]
    assert len(mirror.downloads) == 3


def test_takes_glibc_when_it_is_named(machine, mirror):
    mirror.publish("libc6", {"usr/lib/libc.so.6": ""})
    assert [package.name for package in machine.install("tool libc6").packages] == ["libc6", "tool"]


def test_a_missing_name_is_not_read_as_a_pattern(machine):
    with pytest.raises(EnvironmentFailure, match=r"has no package to\.l"):
        machine.install("to.l")


def providers_taken(machine):
    return [package.name for package in machine.install("emulator").packages]


@pytest.mark.parametrize("order", [("qemu", "qemu-hwe"), ("qemu-hwe", "qemu")])
def test_chooses_a_provider_whatever_the_order_of_the_index(machine, mirror, order):
    for name in order:
        mirror.publish(name, TOOL, provides="emulator", conflicts="emulator")
    assert providers_taken(machine) == ["qemu"]


def test_the_machines_pins_choose_the_provider(machine, mirror):
    for name in ("aa", "bb", "cc"):
        mirror.publish(name, TOOL, provides="emulator")
    pin = "Package: {}\nPin: version *\nPin-Priority: {}\n\n"
    machine.write("preferences.d/pins", pin.format("aa", -1) + pin.format("bb", 100))
    assert providers_taken(machine) == ["cc"]


def test_passes_over_a_provider_that_cannot_be_installed(machine, mirror):
    mirror.publish("aa", TOOL, provides="emulator", depends="absent")
    mirror.publish("bb", TOOL, provides="emulator (= 2)")
    assert providers_taken(machine) == ["bb"]


def test_a_real_package_wins_over_its_providers(machine, mirror):
    mirror.publish("aa", TOOL, provides="emulator")
    mirror.publish("emulator", TOOL)
    assert providers_taken(machine) == ["emulator"]


def test_a_conflict_is_not_blamed_on_the_network(machine, mirror):
    mirror.publish("tool", TOOL, depends="absent")
    with pytest.raises(EnvironmentFailure, match="cannot be installed together") as failure:
        machine.install()
    assert "Depends: absent" in str(failure.value) and "network" not in str(failure.value)


def test_refuses_a_wrong_hash_and_recovers(machine, mirror):
    good = mirror.pool["tool_1.deb"]
    mirror.pool["tool_1.deb"] = good.replace(b"echo tool", b"echo evil")
    with pytest.raises(EnvironmentFailure, match="other bytes than its index lists"):
        machine.install()
    assert machine.installs == machine.litter == []
    mirror.pool["tool_1.deb"] = good
    assert output_of(machine.install().paths["tool"]) == "tool\n"


def test_refuses_an_unsigned_mirror(machine, mirror):
    machine.write("sources.list", f"deb {mirror.url} ./\n")
    with pytest.raises(EnvironmentFailure, match="not signed"):
        machine.install()
    assert mirror.downloads == []


def test_a_dead_unrelated_source_does_no_harm(machine, dead_address):
    stanza = f"Types: deb\nURIs: http://{dead_address}\nSuites: stable\nComponents: main\n"
    machine.write("sources.list.d/other.sources", stanza)
    assert output_of(machine.install().paths["tool"]) == "tool\n"


def test_an_unreachable_mirror_is_named_without_its_password(machine, mirror, dead_address):
    machine.write("sources.list", f"deb [trusted=yes] http://me:hunter2@{dead_address} ./\n")
    with pytest.raises(EnvironmentFailure, match=f"Failed to fetch .*{dead_address}") as failure:
        machine.install()
    assert "hunter2" not in str(failure.value)
    machine.write("sources.list", f"deb [trusted=yes] {mirror.url} ./\n")
    assert machine.install().packages


def test_uses_the_proxy_of_the_environment(machine, mirror, dead_address, monkeypatch):
    machine.write("sources.list", f"deb [trusted=yes] http://{dead_address} ./\n")
    monkeypatch.setenv("HTTP_PROXY", mirror.url)
    machine.install()
    assert mirror.downloads == ["tool_1.deb"]


def test_skips_the_machines_hooks_and_extra_indexes(machine, mirror, tmp_path):
    touch = f'{{ "touch {tmp_path}/hooked"; }};\n'
    machine.write(
        "apt.conf.d/50extras",
        f"APT::Update::Pre-Invoke {touch}APT::Update::Post-Invoke-Success {touch}"
        f"APT::Install::Pre-Invoke {touch}"
        'Acquire::IndexTargets::deb::Icons { flatMetaKey "Icons"; Optional "false"; };\n',
    )
    machine.install()
    assert not (tmp_path / "hooked").exists()
    assert not [log for log in machine.home.rglob("update.log") if "Icons" in log.read_text()]


def test_recovers_from_a_superseded_version(machine, mirror):
    mirror.publish("other", TOOL)
    machine.install("other")
    mirror.publish("tool", TOOL, version="2")
    assert machine.install().packages[0].version == "2"
    assert mirror.downloads == ["other_1.deb", "tool_1.deb", "tool_2.deb"]


def test_recovers_from_damaged_lists(machine):
    machine.install()
    (index,) = machine.home.glob("package-lists/*/apt/lists/*Packages*")
    index.write_text("garbage")
    assert machine.store().ensure("another", recipe()).packages


def test_one_update_serves_a_run_even_when_a_recipe_fails(machine, mirror):
    store = machine.store()
    store.ensure("first", recipe())
    with pytest.raises(EnvironmentFailure, match="nonesuch"):
        store.ensure("second", recipe("nonesuch"))
    assert mirror.asked.count("Release") == 1


def test_refuses_a_package_too_big_for_the_disk(machine, mirror):
    mirror.publish("tool", TOOL, installed_size=str(1 << 45))
    with pytest.raises(EnvironmentFailure, match=r"Installing kit needs .*\nFree some disk"):
        machine.install()
    assert mirror.downloads == []


def test_does_not_start_apt_on_a_full_disk(machine, mirror, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2 << 20))
    with pytest.raises(EnvironmentFailure, match="2 MiB is free"):
        machine.install()
    assert mirror.requests == []


def test_explains_a_machine_with_no_apt(machine, monkeypatch):
    monkeypatch.setitem(BASE_ENVIRONMENT, "PATH", str(machine.etc))
    with pytest.raises(EnvironmentFailure, match=r"has no apt-get\.\nPass --docker"):
        machine.install()
