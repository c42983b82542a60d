from pathlib import Path

import pytest

from crossproof.base.errors import UsageError
from crossproof.build.link_line import arrange, search_folders

WHOLE, END = "-Wl,--whole-archive", "-Wl,--no-whole-archive"


@pytest.mark.parametrize("keep", [[], ["ops"], ["libops.a", "vendor::ops"]])
@pytest.mark.parametrize(
    "asked",
    [
        f"{WHOLE} /x/libops.a {END}",
        f"{WHOLE},/x/libops.a,--no-whole-archive {WHOLE} /x/../x/libops.a {END}",
        "-Wl,--push-state,--whole-archive /x/libops.a -Wl,--pop-state",
    ],
)
def test_an_archive_is_whole_exactly_once(asked, keep):
    first, kept, *rest = arrange(f"/x/libops.a {asked} /x/libcore.a /x/libops.a".split(), keep)
    assert (first, kept[-8:]) == (WHOLE, "libops.a")
    assert rest == [END, "-Wl,--start-group", "/x/libcore.a", "-Wl,--end-group"]


def test_a_library_by_name_is_the_same_as_by_path(tmp_path):
    archive = tmp_path / "libops.a"
    archive.touch()
    line = arrange(["-L", str(tmp_path), "-lops", str(archive), "-lm"], ["ops"])
    assert line == [WHOLE, str(archive), END, f"-L{tmp_path}", "-lm"]


def test_other_options_pass_but_no_run_path_of_this_machine():
    line = arrange(["-Wl,-z,now,-rpath,/sdk/lib:$ORIGIN", "/sdk/lib/libx.so.1"], [])
    assert line[:2] == ["-Wl,-z,now", "-Wl,-rpath-link=/sdk/lib"]
    assert line[2:] == [
        "-Wl,--no-as-needed",
        "/sdk/lib/libx.so.1",
        "-Wl,--as-needed,-rpath=$ORIGIN",
    ]


def test_a_comma_in_a_folders_name_does_not_cut_a_path(tmp_path):
    sdk = tmp_path / "a, b,c"
    sdk.mkdir()
    line = arrange([f"-Wl,-rpath,{sdk}:/lib:{sdk}/absent,--push-state,{sdk}/libx.so,-z,now"], [])
    assert search_folders(line) == [sdk, Path("/lib"), sdk / "absent"]
    assert line[3:6] == ["-Wl,-z,now", "-Wl,--no-as-needed", f"{sdk}/libx.so"]


def test_a_name_must_mean_one_library():
    with pytest.raises(UsageError, match="Did you mean 'kernels'"):
        arrange(["/x/libkernels.a"], ["kernel"])
    with pytest.raises(UsageError, match="Two libraries"):
        arrange(["/x/libops.a", "/y/libops.a"], ["ops"])
