# What `engine: executorch` adds to a runner.
suffixes: [.pte, .bpte]
loads_model: true
reference_runner: executorch
edge_witness: pte
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.pte.describe]
  depends_on: {}
sources: ["*.cpp"]
defines: {C10_USING_CUSTOM_GENERATED_MACROS: null}
linking:
  cmake_targets: [executorch]
  is_whole: true
