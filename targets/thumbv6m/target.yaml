extends: ../common/cortex-m/gcc.yaml
description: Arm Cortex-M0 (Armv6-M), soft float
aliases: [thumbv6m-none-eabi, cortex-m0, cortex-m0plus, armv6-m]
toolchains:
  open:
    rust_target: thumbv6m-none-eabi
    flags+: [-mcpu=cortex-m0, -mfloat-abi=soft, -DCROSSPROOF_TIMER_HZ=16000000]
    ldflags+:
      - -L${arm-gcc.picolibc}/lib/thumb/v6-m/nofp
      # Far from zero, so that a loop through a null pointer is noticed before it reaches the code.
      - -Wl,--defsym=crossproof_flash_origin=0x08000000,--defsym=crossproof_flash_limit=128M
      - -Wl,--defsym=crossproof_ram_origin=0x20000000,--defsym=crossproof_ram_limit=512M
    sources+: [../common/cortex-m/baseline/*.c, flash_watch.c, timers.c]
    emulator:
      launcher: microbit
      parameters:
        flash_size: "268435456" # The flash's origin plus its limit.
        sram_size: ${memory.ram}
