"""libstdc++ is built from source for a link that needs it, and for no other."""

import pytest

from tests.support import TARGETS, c_model, crossproof, write_project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def whole(run_scenarios):
    return run_scenarios("whole_cxx_library.cpp", flags=["-fexceptions", "-frtti"])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["formats_and_parses", "has_file_streams", "unwinds_and_casts"])
def test_it_agrees_with_the_host(whole, target, name):
    assert whole.result(target, name)["status"] == "pass", whole.result(target, name)["message"]


@pytest.mark.parametrize("target", TARGETS)
def test_an_exception_that_nothing_catches_is_a_fault_with_its_text(whole, target):
    result = whole.result(target, "catches_nothing")
    assert result["status"] == "fault"
    assert "nothing caught an exception: my own reason" in result["message"]


def test_only_a_link_that_needs_it_asks_for_its_source(tmp_path):
    body = "void kernel(const int *x, int *y) {{ std::{0}<int> all{{*x}}; *y = *all.begin(); }}"
    sources = {f"{k}.cpp": f"#include <{k}>\n{body.format(k)}" for k in ("vector", "set")}
    absent = {"sources": [{"from": "absent.tar", "sha256": "0" * 64}]}
    config = {
        "targets": "thumbv6m",
        "inputs": "ones",
        "models": [c_model(name) for name in sources],
        "define": {"toolchains": {"cxx-sources": absent}},
    }
    run = crossproof(write_project(tmp_path, config, sources), "test")
    assert run.one(name="vector")["status"] == "pass"
    assert run.one(name="set")["message"].startswith("The link needs the C++ library")
