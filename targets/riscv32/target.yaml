extends: ../common/bare-metal/picolibc.yaml
description: RISC-V RV32IMAC, soft float
aliases: [riscv32imac-unknown-none-elf, rv32imac]
toolchains:
  open:
    tools: [riscv-gcc, cxx-headers]
    cc: ${riscv-gcc.cc}
    cxx: ${riscv-gcc.cxx}
    ar: ${riscv-gcc.gcc_ar}
    rust_target: riscv32imac-unknown-none-elf
    flags+:
      - -march=rv32imac
      - -mabi=ilp32
      - -ftls-model=local-exec
      - -idirafter${riscv-gcc.picolibc}/include
      - -idirafter${riscv-gcc.compiler_dir}/include
      - -idirafter${riscv-gcc.compiler_dir}/include-fixed
      # These two describe the emulator's clock.
      - -DCROSSPROOF_TIMER_HZ=10000000
      - -DCROSSPROOF_ICOUNT_SHIFT=8
    ldflags+:
      - -L${riscv-gcc.picolibc}/lib/rv32imac/ilp32
      - -Wl,--defsym=crossproof_flash_origin=0x80000000,--defsym=crossproof_flash_limit=64M
      - -Wl,--defsym=crossproof_ram_origin=0x84000000,--defsym=crossproof_ram_limit=192M
      - -Wl,--defsym=crossproof_load_offset=0
    sources+: [../common/riscv/*.c, ../common/riscv/*.S, ../common/semihosting/*.c]
    emulator:
      recipe: qemu-riscv
      launcher: virt
      strict_alignment: true # QEMU's E31 allows unaligned access, and the real one does not.
      parameters:
        cpu: sifive-e31
        memory_size: "301989888" # Both limits, and 32 MiB in which QEMU puts a device tree.
