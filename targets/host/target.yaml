description: This machine, as a static Linux program
aliases: [native]
bare_metal: false
toolchains:
  open:
    tools: [host-gcc]
    cc: ${host-gcc.cc}
    cxx: ${host-gcc.cxx}
    ar: ${host-gcc.ar}
    flags:
      - --sysroot=${host-gcc.sysroot}
      - -O2
      - -g
      - -ffunction-sections
      - -fdata-sections
      - -fno-pie
      # A reference gives the same numbers on an x86-64 host as on an Arm one.
      - -fsigned-char
      - -ffp-contract=off
    # Some C++, such as TFLite Micro, builds only as firmware builds it.
    bare_metal_cxxflags: [-fno-exceptions, -fno-rtti, -fno-threadsafe-statics]
    ldflags:
      - -static
      - -no-pie
      - -Wl,--gc-sections
      - -Wl,--wrap=abort,--wrap=__assert_fail
      - -Wl,--defsym=crossproof_stack_size=${memory.stack}
    libraries: [-lstdc++, -lm]
    sources: [../common/posix/*.c]
    memory: {stack: 256 MiB}
    rust_target: host-tuple
    emulator: {recipe: native, launcher: native}
    variants:
      # The reference of a model's own code, and what Valgrind runs.
      strict:
        tools: [valgrind]
        flags: [-O0, -g, -fno-strict-aliasing, -fno-fast-math, -ffp-contract=off]
        ldflags:
          - -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
          - -Wl,--wrap=aligned_alloc,--wrap=memalign,--wrap=posix_memalign
        sources: [../common/posix/*.c, ../common/checkers/memcheck.c]
        include_dirs: ["${valgrind.include}"]
        checker: {recipe: valgrind, launcher: memcheck}
      sanitized:
        flags:
          - -O0
          - -g
          - -fno-fast-math
          - -fno-omit-frame-pointer
          # Not shift-base: GCC defines what a left shift of a negative value gives.
          - -fsanitize=address,bounds,signed-integer-overflow,shift-exponent,float-cast-overflow
          - -fsanitize=integer-divide-by-zero
          - -fsanitize-recover=all
        without: [-static]
        ldflags:
          - -static-libasan
          - -static-libubsan
          - -static-libgcc
          - -Wl,--as-needed
          # Linux leaves the main thread's stack at least 128 MiB to grow into.
          - -Wl,--defsym=crossproof_stack_size=120M
        sources: [../common/checkers/sanitizers.c, ../common/posix/signals.c]
      # Each of these has one assumption that `strict` lacks, so as to name it after a mismatch.
      aliasing:
        flags: [-fno-fast-math, -ffp-contract=off]
      fast-math:
        flags: [-fno-strict-aliasing]
