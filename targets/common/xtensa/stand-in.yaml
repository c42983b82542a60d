# GCC's LX106 code on a larger Xtensa core in QEMU. A target that extends this names the core,
# its debug level, and its entry point.
extends: ../bare-metal/picolibc.yaml
toolchains:
  open:
    stand_in_for: [core]
    tools: [xtensa-gcc, cxx-headers]
    cc: ${xtensa-gcc.cc}
    cxx: ${xtensa-gcc.cxx}
    ar: ${xtensa-gcc.gcc_ar}
    flags+:
      - -mlongcalls
      - -mtext-section-literals
      - -idirafter${xtensa-gcc.picolibc}/include
      - -idirafter${xtensa-gcc.compiler_dir}/include
      - -idirafter${xtensa-gcc.compiler_dir}/include-fixed
      # These two describe the emulator's clock.
      - -DCROSSPROOF_TIMER_HZ=40000000
      - -DCROSSPROOF_ICOUNT_SHIFT=7
    cxxflags+: ["-I${here}/cxx-shims"]
    ldflags+:
      - -L${xtensa-gcc.picolibc}/lib
      # The MMU has four pages of 64 MiB: one for flash and three for RAM.
      - -Wl,--defsym=crossproof_flash_origin=0x24000000,--defsym=crossproof_flash_limit=64M
      - -Wl,--defsym=crossproof_ram_origin=0x28000000,--defsym=crossproof_ram_limit=192M
      - -Wl,--defsym=crossproof_load_offset=0x20000000
      - -Wl,--undefined=crossproof_reset,--entry=crossproof_entry
    sources+: ["*.c", "*.S", ../soft-math/*.c]
    emulator:
      recipe: qemu-xtensa
      launcher: sim
      parameters:
        memory_size: "335544320" # The physical address of the RAM, plus its limit.
