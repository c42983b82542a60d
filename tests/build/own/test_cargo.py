"""Crates that are built for each model, that compile C, or that need others fetched."""

import os

import pytest

from crossproof.base import locations
from tests.build.own.engines import ENGINE, expecting, project
from tests.support import crossproof

pytestmark = pytest.mark.slow
MANIFEST = '[package]\nname = "glue"\nversion = "0.1.0"\nedition = "2024"\n[workspace]\n'
# It never says that it reads MODEL, which is an easy thing to forget.
BUILD_SCRIPT = """
    fn main() {
        println!("cargo::rerun-if-changed=build.rs");
        let answer = std::fs::read_to_string(std::env::var("MODEL").unwrap()).unwrap();
        cc::Build::new().file("engine.c").define("ANSWER", &*answer).compile("engine");
    }
"""


def test_no_model_gets_the_last_ones_build(tmp_path):
    files = {
        "Cargo.toml": MANIFEST + '[build-dependencies]\ncc = "1.2"\n',
        "build.rs": BUILD_SCRIPT,
        "src/lib.rs": "",
        "engine.c": ENGINE,
        "a.any": "1",
        "b.any": "2",
    }
    runner = {"cargo": {"folder": "."}, "variables": {"MODEL": "${model}"}}
    models = [expecting(tmp_path, 1, "a.any"), expecting(tmp_path, 2, "b.any")]
    run = crossproof(project(tmp_path, {"glue": runner}, files, "host", models), "test")
    assert [each["status"] for each in run.results] == ["pass", "pass"], run.text


def test_a_missing_crate_is_not_fetched_offline(tmp_path):
    files = {"Cargo.toml": MANIFEST + '[dependencies]\nitoa = "=0.1.0"\n', "src/lib.rs": ""}
    folder = project(tmp_path, {"glue": {"cargo": {"folder": "."}}}, files, "host")
    run = crossproof(folder, "test", "--offline")
    assert run.status == 3
    assert "crates of runner glue needs the network" in run.one()["message"]


def test_one_target_alone_fetches_all_that_its_build_needs(tmp_path):
    """Each crate from the registry hides behind a condition that the bare target does not meet."""
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2024"\n'
    files = {
        "Cargo.toml": MANIFEST
        + """
[dependencies]
macros = { path = "macros" }
[target.'cfg(unix)'.build-dependencies]
cfg-if = "=1.0.0"
[target.'cfg(our_board)'.dependencies]
nb = "=1.1.0"
""",
        "build.rs": "cfg_if::cfg_if! { if #[cfg(unix)] { fn main() {} } }",
        "src/lib.rs": """
            #![no_std]
            pub use nb;
            #[panic_handler]
            fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
            #[unsafe(no_mangle)]
            extern "C" fn answer() -> i32 { macros::answer!() }
        """,
        "macros/Cargo.toml": package.format("macros")
        + "[lib]\nproc-macro = true\n[target.'cfg(unix)'.dependencies]\nitoa = '=1.0.15'\n",
        "macros/src/lib.rs": """
            #[proc_macro]
            pub fn answer(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
                itoa::Buffer::new().format(42).parse().unwrap()
            }
        """,
        "engine.c": "int answer(void);\n#define ANSWER answer()\n" + ENGINE,
    }
    runner = {
        "cargo": {"folder": ".", "profile": "dev"},
        "sources": ["engine.c"],
        "variables": {"RUSTFLAGS": "--cfg our_board"},
    }
    # A store with the toolchains of the tests' own, and no crates.
    home = tmp_path / "home"
    home.mkdir()
    (locations.home() / "toolchains").mkdir(parents=True, exist_ok=True)
    (home / "toolchains").symlink_to(locations.home() / "toolchains")
    folder = tmp_path / "project"
    folder.mkdir()
    env = os.environ | {"CROSSPROOF_HOME": str(home)}
    run = crossproof(project(folder, {"glue": runner}, files), "test", env=env)
    assert run.one()["status"] == "pass", run.text
    # Rust's unoptimised division has deep frames, and this model does not divide.
    assert run.one()["metrics"]["stack"] < 256
