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
