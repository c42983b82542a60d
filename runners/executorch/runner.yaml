description: ExecuTorch .pte files, on the official runtime
engine: executorch
reference_runner: null # So one that extends this is compared with its own host build.
# No registry has a build for bare metal. A project that has one names it under `targets`.
bare_metal: false
cmake: {folder: prefix, target: runtime}
targets:
  host:
    tools: [executorch]
    variables: {EXECUTORCH_PREFIX: "${executorch.prefix}"}
  aarch64:
    tools: [executorch-aarch64]
    variables: {EXECUTORCH_PREFIX: "${executorch-aarch64.prefix}"}
