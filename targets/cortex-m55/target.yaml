extends: ../common/cortex-m/gcc.yaml
description: Arm Cortex-M55 (Armv8.1-M), with Helium and hard float
aliases: [armv8.1-m]
toolchains:
  open:
    rust_target: thumbv8m.main-none-eabihf
    flags+:
      - -mcpu=cortex-m55
      - -mfloat-abi=hard
      - -DCROSSPROOF_TIMER_HZ=32000000
      - -DCROSSPROOF_FPGAIO=0x59302000
      - -DCROSSPROOF_FPGAIO_HZ=20000000
    ldflags+:
      - -L${arm-gcc.picolibc}/lib/thumb/v8-m.main+dp/hard
      # Both are in the board's DDR memory.
      - -Wl,--defsym=crossproof_flash_origin=0x60000000,--defsym=crossproof_flash_limit=64M
      - -Wl,--defsym=crossproof_ram_origin=0x64000000,--defsym=crossproof_ram_limit=192M
    sources+: [../common/cortex-m/mainline/*.c]
    # GCC may make a large frame by going down 16 MiB and back up, which the limit register sees.
    memory: {stack: 32 MiB}
    emulator:
      launcher: board
      parameters: {machine: mps3-an547}
