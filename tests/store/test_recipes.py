"""The recipe schema, and the recipes that ship."""

import re

import pytest
from pydantic import ValidationError

from crossproof.config.catalog import Catalog
from crossproof.store.tree import parents
from crossproof.store.trim import matching
from tests.store.machine import recipe

SHIPPED = {name: Catalog().recipes[name] for name in Catalog().recipes.names}
FROM_APT = [name for name in SHIPPED if {each.type for each in SHIPPED[name].sources} == {"apt"}]


@pytest.mark.parametrize("name", FROM_APT)
def test_a_shipped_apt_recipe_is_checked_and_names_no_version(name):
    shipped = SHIPPED[name]
    assert shipped.checks
    shape = shipped.model_dump_json(include={"sources", "trim", "paths"})
    assert not re.findall(r"\d+\.\d+|[-/]\d+[/\"]", shape)
    # An architecture may be named only by a recipe that builds or emulates for it.
    assert all(each in name for each in re.findall(r"x86_64|aarch64", shape))


@pytest.mark.parametrize("name", sorted(SHIPPED.keys() - {"tflite-micro"}))  # PyPI has no other.
def test_a_shipped_recipe_suits_an_arm64_machine(name):
    shipped = SHIPPED[name]
    shape = shipped.model_dump_json(exclude={"sources": {"__all__": {"wheels", "architecture"}}})
    assert not re.findall(r"x86.64|amd64", shape)
    for source in shipped.sources:
        assert source.type != "pypi" or source.wheels.keys() & {
            source.architecture or "aarch64",
            "any",
        }


@pytest.mark.parametrize(
    ("path", "kept"),
    [
        ("usr/lib/gcc/aarch64-linux-gnu/12/cc1", True),
        ("usr/lib/gcc/aarch64-linux-gnu/12/crtbeginT.o", True),
        ("usr/lib/gcc/aarch64-linux-gnu/12/libstdc++.a", True),
        ("usr/libexec/gcc/aarch64-linux-gnu/14/cc1plus", True),
        ("usr/include/c++/14/vector", True),
        ("usr/include/aarch64-linux-gnu/c++/14/bits/c++config.h", True),
        ("usr/lib/aarch64-linux-gnu/libgcc_s.so.1", True),
        ("usr/bin/as", True),
        # The machine's own glibc, which may differ from the emulator's.
        ("usr/include/stdio.h", False),
        ("usr/lib/aarch64-linux-gnu/libc.a", False),
    ],
)
def test_the_aarch64_recipe_knows_debians_native_compiler(path, kept):
    assert bool(matching(SHIPPED["aarch64-gcc"].trim.keep, [path, *parents(path)])) == kept


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"paths": {"cc": "/usr/bin/gcc"}}, "relative path"),
        ({"trim": {"keep": "usr/../../etc"}}, "relative path"),
        ({"sources": []}, "needs 'sources'"),
        ({"sources": {"type": "ftp"}}, "expected tags: 'apt'"),
        ({"sources": {"type": "apt", "packages": "-oDir=x"}}, "should match pattern"),
        ({"checks": {"files": {"../x": ""}, "run": ["true"]}}, "should match pattern"),
        ({"arguments": {"cc": "-O2"}}, "names cc"),
        ({"arguments": {"tool": "-O2"}, "isolate": "false"}, "needs 'isolate"),
    ],
)
def test_refuses_a_wrong_recipe(fields, message):
    with pytest.raises(ValidationError, match=message):
        recipe(**fields)
