targets: [sensor-board, strict-riscv, cortex-m7]

define:
  targets:
    # A product: a shipped core, with the product's own flags and limits.
    sensor-board:
      extends: thumbv7em
      budget: {flash: 64 KiB, ram: 16 KiB}
      toolchains:
        open:
          flags+: [-Os]

    # RISC-V allows division by zero. Here the compiler traps it.
    strict-riscv:
      extends: riscv32
      toolchains:
        open:
          flags+: [-fsanitize=integer-divide-by-zero, -fsanitize-undefined-trap-on-error]

    # Another core on another board, in a folder of its own.
    cortex-m7: cortex-m7

models:
  - path: checksum.c
    function: checksum
    signature:
      inputs: [{dtype: uint8, shape: [65]}]
      outputs: [{dtype: uint32, shape: [1]}]
    xfail:
      - {target: strict-riscv, status: fault, reason: it reads words at odd addresses}
