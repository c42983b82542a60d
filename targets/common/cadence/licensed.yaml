# How every target builds with Cadence's tools, whose linker support package brings the start-up
# code, the memory map and semihosting. A target that extends this names its recipe.
toolchains:
  licensed:
    flags:
      - -O2
      - -g
      - -mlongcalls
      - -mtext-section-literals
      - -ffunction-sections
      - -fdata-sections
      - -ffp-contract=off
    cxxflags: [-stdlib=libc++, -fno-exceptions, -fno-rtti]
    ldflags:
      - -stdlib=libc++
      - -Wl,--gc-sections
      # For heap.c.
      - -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
      - -Wl,--wrap=memalign,--wrap=aligned_alloc,--wrap=posix_memalign
    libraries: [-lm]
    sources: ["*.c"]
    emulator:
      launcher: xt-run
      parameters: {core: "${xtensa.core}"}
    cycle_accurate: {flags: [-DCROSSPROOF_CYCLES], launcher: xt-run-cycles}
