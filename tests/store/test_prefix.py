"""What is kept of the packages, and whether it works from where it is."""

import os
import re
from pathlib import Path

import pytest

from crossproof.base.errors import EnvironmentFailure
from tests.store.machine import TOOL, kept, output_of
from tests.store.web import Link


def publish_program_with_library(mirror):
    """A real program, bash, with its one library renamed so that the host's copy cannot serve."""
    library = re.search(r"=> (\S*/libtinfo\.so\.6)", output_of("/usr/bin/ldd", "/bin/bash"))
    assert library
    program, shared = (
        Path(file).read_bytes().replace(b"libtinfo.so", b"libtonfo.so")
        for file in ("/bin/bash", library[1])
    )
    mirror.publish("tool", {"usr/bin/tool": program}, depends="libtonfo6, libunused1")
    mirror.publish("libunused1", {"usr/lib/libunused.so.1": shared})
    mirror.publish(
        "libtonfo6",
        {
            "lib/any/libtonfo.so.6.4": shared,
            "lib/any/libtonfo.so.6": Link("/lib/any/libtonfo.so.6.4"),
            "lib/any/libc.so.6": "not a library, and fatal if it is loaded",
        },
    )


def test_keeps_the_libraries_that_are_loaded_and_no_others(machine, mirror):
    publish_program_with_library(mirror)
    installation = machine.install(trim={"keep": ["usr/bin", "**/libc.so.6"]})
    assert output_of(installation.paths["tool"], "-c", "echo $((6 * 7))") == "42\n"
    assert [package.name for package in installation.packages] == ["libtonfo6", "tool"]
    assert [file.name for file in (installation.root / "lib").iterdir()] == ["libtonfo.so.6"]


def test_a_library_that_no_source_gives_is_an_error(machine, mirror):
    mirror.publish("tool", {"usr/bin/tool": Path("/bin/bash").read_bytes()})
    with pytest.raises(EnvironmentFailure, match=r"usr/bin/tool needs libtinfo\.so\.6"):
        machine.install()
    assert output_of(machine.install(isolate=False).paths["tool"], "-c", "echo yes") == "yes\n"


def test_trims_by_pattern_and_resolves_paths(machine, mirror):
    names = ["9.1/m0/a", "9.1/m0/release/a", "9.1/m3/a", "9.1/m7/a"]
    files = {f"usr/lib/{name}": name for name in names}
    mirror.publish("tool", {**files, "usr/bin/big": "hard", "usr/x": Link("./usr/bin/big", True)})
    installation = machine.install(
        trim={"keep": ["usr/x", "usr/lib/*/{m0,m3}"], "drop": "**/release"},
        paths={"lib": "usr/lib/*"},
        env={"LIB": "${lib}/m0"},
    )
    assert kept(installation) == {"usr/x", "usr/lib/9.1/m0/a", "usr/lib/9.1/m3/a"}
    assert (installation.root / "prefix/usr/x").read_text() == "hard"
    assert installation.env == {"LIB": f"{installation.root}/prefix/usr/lib/9.1/m0"}


@pytest.mark.parametrize(("pattern", "found"), [("usr/*", "usr/a, usr/b"), ("opt", "nothing")])
def test_a_path_must_match_once(machine, mirror, pattern, found):
    mirror.publish("tool", {"usr/a": "", "usr/b": ""})
    with pytest.raises(EnvironmentFailure, match=f"matches {found}"):
        machine.install(paths={"it": pattern})


def test_links_stay_inside_and_none_dangles(machine, mirror):
    mirror.publish(
        "tool",
        {
            "usr/real/tool-9": "ours",
            "usr/real/middle": Link("tool-9"),
            "usr/bin/tool": Link("/usr/real/middle"),
            "usr/bin/host": Link("/usr/bin/env"),
            "usr/bin/loop": Link("loop"),
        },
    )
    installation = machine.install(trim={"keep": "usr/bin"})
    assert kept(installation) == {"usr/bin/tool", "usr/real/tool-9"}
    assert Path(installation.paths["tool"]).readlink() == Path("../real/tool-9")


def test_refuses_a_link_that_climbs_out(machine, mirror):
    mirror.publish("tool", {**TOOL, "usr/top": Link(".."), "usr/out": Link("top/../etc")})
    with pytest.raises(EnvironmentFailure, match="usr/out in tool leads out"):
        machine.install()


def test_refuses_a_member_that_climbs_out(machine, mirror):
    mirror.publish("tool", {**TOOL, "../../../escaped": ""})
    with pytest.raises(EnvironmentFailure, match="Cannot unpack"):
        machine.install()
    assert not list(machine.home.rglob("escaped"))


def test_never_writes_through_a_link(machine, mirror, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    mirror.publish("door", {"usr/lib": Link(str(outside)), "lib/moved": ""})
    mirror.publish("tool", {**TOOL, "usr/lib/file": ""}, depends="door")
    assert "usr/lib/file" in kept(machine.install())
    mirror.publish("both", {**TOOL, "usr/lib": Link(str(outside)), "usr/lib/file": ""})
    with pytest.raises(EnvironmentFailure, match="Cannot unpack"):
        machine.install("both")
    assert list(outside.iterdir()) == []


def test_a_program_runs_however_it_is_reached(machine, tmp_path):
    fields = {
        "paths": {"tool": "usr/bin/tool", "top": "."},
        "arguments": {"tool": ["--top=${top}", "it's $$5"]},
    }
    before = machine.install(**fields)
    machine.home = machine.home.rename(tmp_path / "moved 'again' $HOME")
    after = machine.install(**fields)
    assert (after.digest, after.root.name) == (before.digest, before.root.name)
    tool = Path(after.paths["tool"])
    (tmp_path / "alias").symlink_to(tool)
    for argv0, cwd in [(str(tool), "/"), (f"{tmp_path}/alias", "/"), ("./tool", str(tool.parent))]:
        top = re.fullmatch(r"tool --top=(.*) it's \$5 a b\n", output_of(argv0, "a b", cwd=cwd))
        assert top
        assert os.path.normpath(top[1]) == after.paths["top"]


def test_a_failed_check_installs_nothing(machine):
    checks = [
        {"files": {"check.sh": '"$1" ran; exit 7'}, "run": ["true"]},
        {"run": ["sh", "check.sh", "${tool}"]},
    ]
    with pytest.raises(EnvironmentFailure, match=r"tool ran\n\[exited with status 7"):
        machine.install(checks=checks)
    assert machine.installs == machine.litter == []
