description: Rust and Cargo, with the source of the standard library for cross builds
sources:
  - type: conda
    packages: [rust 1.96.0, rust-src 1.96.0, libgcc, libzlib]
    # This machine's standard library. The others are a C toolchain, for which `host-gcc` serves.
    dependencies: [rust-std-*]
trim:
  keep: ["bin/{cargo,rustc}", lib/rustlib, "lib/lib{rustc_driver,LLVM}*", "lib/lib{gcc_s,z}.so*"]
  drop: ["lib/rustlib/*/bin/{wasm-component-ld,rust-objcopy}", "lib/rustlib/*/lib/*_rt.*san.a"]
isolate: false
paths:
  cargo: bin/cargo
  rustc: bin/rustc
  built_in_targets: lib/rustlib
checks:
  - files: {check.rs: "pub fn check() -> String { String::new() }"}
    run: ["${rustc}", --crate-type=lib, check.rs]
  - run: ["${cargo}", --version]
