# What every Cortex-M target shares. One that extends this adds the core's flags and multilib, the
# clock, the memory map, baseline/ or mainline/, and the emulator's launcher.
extends: ../bare-metal/picolibc.yaml
toolchains:
  open:
    tools: [arm-gcc, cxx-headers]
    cc: ${arm-gcc.cc}
    cxx: ${arm-gcc.cxx}
    ar: ${arm-gcc.gcc_ar}
    flags+:
      - -mthumb
      - -ftls-model=local-exec
      - -idirafter${arm-gcc.picolibc}/include
      - -idirafter${arm-gcc.compiler_dir}/include
      - -idirafter${arm-gcc.compiler_dir}/include-fixed
      - -DCROSSPROOF_ICOUNT_SHIFT=7 # As in the launchers.
    ldflags+:
      - -Wl,-z,noexecstack
      - -Wl,--defsym=crossproof_load_offset=0
    sources+: ["*.c", "*.S", ../semihosting/*.c]
    emulator: {recipe: qemu-arm}
