description: ExecuTorch .pte files, on the official runtime
suffixes: [.pte]
loads_model: true
edge_witness: pte
# No registry has a build for bare metal. A project that has one names it under `targets`.
bare_metal: false
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.pte.describe]
  depends_on: {}
cmake: {folder: ., target: engine}
targets:
  host:
    tools: [executorch]
    variables: {EXECUTORCH_PREFIX: "${executorch.prefix}"}
  aarch64:
    tools: [executorch-aarch64]
    variables: {EXECUTORCH_PREFIX: "${executorch-aarch64.prefix}"}
