"""Crates that need std or atomics, built for a Cortex-M0 by the real Cargo."""

import re

import pytest

from tests.build.own.engines import project
from tests.support import crossproof

pytestmark = pytest.mark.slow

NO_STD = "#![no_std]\n"
SWITCHED = '#![cfg_attr(not(feature = "std"), no_std)]\n'
STD_BY_DEFAULT = '[features]\ndefault = ["std"]\nstd = []\n'
COUNTS = "pub fn f(n: &core::sync::atomic::AtomicU32) { n.fetch_add(1, Relaxed); }\n"
# Name: its source, what it depends on, and the rest of its manifest.
CRATES = {
    "glue": (NO_STD, ["middle", "direct", "counter", "shares", "wide", "innocent"], ""),
    "middle": (NO_STD, ["switched", "hosted"], ""),
    "switched": (SWITCHED, [], STD_BY_DEFAULT),
    "direct": (SWITCHED, [], STD_BY_DEFAULT),
    "hosted": ("", [], ""),
    "counter": (
        f"{NO_STD}use core::sync::atomic::Ordering::Relaxed;\n{COUNTS}",
        [],
        "[features]\nportable-atomic = []\n",
    ),
    "shares": (f"{NO_STD}extern crate alloc;\npub use alloc::sync::Arc;\n", [], ""),
    "wide": (f"{NO_STD}pub use core::sync::atomic::AtomicU64;\n", [], ""),
    "innocent": (NO_STD, [], ""),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {}
    for name, (source, needs, rest) in CRATES.items():
        manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2024"\n{rest}'
        paths = "".join(f'{each}.path = "../{each}"\n' for each in needs)
        files[f"{name}/Cargo.toml"] = f"{manifest}[dependencies]\n{paths}"
        files[f"{name}/src/lib.rs"] = source
    # Unoptimised, since compiling `core` is nearly all of this test's time.
    runner = {"cargo": {"folder": "glue", "profile": "dev"}}
    folder = project(tmp_path_factory.mktemp("crates"), {"glue": runner}, files, "thumbv6m")
    return crossproof(folder, "test")


def said_of(run, crate):
    found = re.search(rf"Crate {crate} v0\.1\.0 .*(\n  .*)*", run.one()["message"])
    assert found, run.text
    return found[0]


def test_it_is_a_build_error_with_the_compilers_words_in_the_log(run):
    assert (run.status, run.one()["status"]) == (1, "build-error")
    assert "error[E0463]: can't find crate for `std`" in run.log(run.one())
    assert '{"reason":' not in run.log(run.one())
    assert "innocent" not in run.one()["message"]


def test_a_default_feature_is_traced_to_the_crate_that_asked_for_it(run):
    text = said_of(run, "switched")
    assert "needs std, which thumbv6m does not have" in text
    assert "pulled in by: glue -> middle -> switched" in text
    assert "middle turns on switched/default -> switched/std" in text
    assert "Cargo.toml of middle, set `default-features = false` on switched" in text
    assert "cannot undo it" in text


def test_a_direct_dependency_is_put_right_in_the_users_own_manifest(run):
    text = said_of(run, "direct")
    assert "Cargo.toml of glue, set `default-features = false` on direct" in text
    assert "cannot undo it" not in text


def test_a_crate_with_no_switch_is_not_said_to_have_one(run):
    text = said_of(run, "hosted")
    assert "glue -> middle -> hosted" in text
    assert "replace it" in text
    assert "default-features" not in text


def test_a_crates_own_feature_for_atomics_is_offered(run):
    text = said_of(run, "counter")
    assert "needs atomic compare-and-swap" in text
    assert "src/lib.rs:3: no method named `fetch_add`" in text
    assert "Turn on its `portable-atomic` feature" in text


@pytest.mark.parametrize(
    ("crate", "need"), [("shares", "atomic compare-and-swap"), ("wide", "64-bit atomics")]
)
def test_other_uses_of_atomics(run, crate, need):
    text = said_of(run, crate)
    assert f"needs {need}" in text
    assert f"glue -> {crate}" in text
    assert "patch it to take atomics from portable-atomic" in text
