extends: ../common/cortex-m/gcc.yaml
description: Arm Cortex-M4F (Armv7E-M), hard float
aliases: [thumbv7em-none-eabihf, cortex-m4, cortex-m4f, armv7e-m]
toolchains:
  open:
    rust_target: thumbv7em-none-eabihf
    flags+:
      - -mcpu=cortex-m4
      - -mfloat-abi=hard
      - -DCROSSPROOF_TIMER_HZ=25000000
      - -DCROSSPROOF_FPGAIO=0x40028000
      - -DCROSSPROOF_FPGAIO_HZ=25000000
      - -DCROSSPROOF_FLASH_MIRRORS_ZERO
    ldflags+:
      - -L${arm-gcc.picolibc}/lib/thumb/v7e-m+fp/hard
      # The second view of the memory at zero, so that the MPU can forbid the first.
      - -Wl,--defsym=crossproof_flash_origin=0x00400000,--defsym=crossproof_flash_limit=4M
      - -Wl,--defsym=crossproof_ram_origin=0x21000000,--defsym=crossproof_ram_limit=16M
    sources+: [../common/cortex-m/mainline/*.c]
    memory: {flash: 4 MiB, ram: 16 MiB, stack: 8 MiB} # All that the board has.
    emulator:
      launcher: board
      parameters: {machine: mps2-an386}
