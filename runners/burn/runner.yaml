description: ONNX models on the Burn framework, no_std, checked against ONNX Runtime
# No `suffixes`: runner `onnx` takes .onnx files unless this one is asked for.
keys: [dims]
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.burn.prepare]
  depends_on: {packages: [emx_onnx_cgen, onnx, onnxruntime]}
reference:
  run: ["${python}", -P, -m, crossproof.frontends.onnx.reference]
  depends_on: {packages: [onnx, onnxruntime]}
cargo: {folder: .}
variables:
  CROSSPROOF_GENERATED: "${generated}"
  RUSTC_BOOTSTRAP: "1"  # For `profile-rustflags` in Cargo.toml.
targets:
  host:
    # Nothing is measured here, and the optimiser is most of the build's time.
    variables: {CARGO_PROFILE_RELEASE_OPT_LEVEL: "0"}
