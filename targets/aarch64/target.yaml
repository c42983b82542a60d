description: Linux on an Arm Cortex-A53, under user-mode emulation
aliases: [arm64, cortex-a53, aarch64-linux-gnu]
bare_metal: false
toolchains:
  open:
    tools: [aarch64-gcc]
    cc: ${aarch64-gcc.cc}
    cxx: ${aarch64-gcc.cxx}
    ar: ${aarch64-gcc.gcc_ar}
    flags:
      - -mcpu=cortex-a53
      - -O2
      - -g
      - -ffunction-sections
      - -fdata-sections
      - -ffp-contract=off
    ldflags:
      - -static
      - -no-pie
      - -Wl,--gc-sections
      - -Wl,--wrap=abort,--wrap=__assert_fail
      - -Wl,--defsym=crossproof_stack_size=${memory.stack}
    libraries: [-lstdc++, -lm]
    sources: [../common/posix/*.c]
    memory: {stack: 256 MiB}
    rust_target: aarch64-unknown-linux-gnu
    emulator:
      recipe: qemu-aarch64
      launcher: linux
      parameters: {cpu: cortex-a53}
