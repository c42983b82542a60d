description: ExecuTorch .pte files, on a small C99 interpreter that runs on bare metal
suffixes: [.pte, .bpte]
keys: [options]
loads_model: true
reference_runner: executorch
edge_witness: pte
stand_in_for: [runtime]
note: crossproof's own small .pte interpreter, not ExecuTorch. Its kernels are plain C.
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.pte.prepare]
  depends_on: {}
sources: ["*.c", "kernels/*.c"]
include_dirs: [include]
# -Os is what keeps every operator within 64 KiB of Cortex-M0 flash.
flags: [-std=c99, -Os, -Wall, -Wextra]
