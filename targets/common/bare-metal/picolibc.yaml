# What every bare-metal GCC and picolibc target shares. No specs file is used, because those name
# the host's /usr. A target appends its C include folders with -idirafter, so that they follow
# the C++ ones, as libstdc++'s #include_next needs.
extends: libstdc++/library.yaml
toolchains:
  open:
    flags:
      - -O2
      - -g
      - -ffunction-sections
      - -fdata-sections
      - -ffp-contract=off
      - -nostdinc
    cxxflags:
      - -fno-exceptions
      - -fno-rtti
      - -fno-threadsafe-statics
      - -D_DEFAULT_SOURCE # As g++ has it on Linux, even with -std=c++17.
      - -I${here}/cxx-config
      - -isystem${here}/cxx-shims
      - -isystem${cxx-headers.include}
      - -isystem${cxx-headers.config_include}
    ldflags:
      - -nostdlib
      - -Wl,--gc-sections
      - -Wl,--defsym=crossproof_flash_size=${memory.flash}
      - -Wl,--defsym=crossproof_ram_size=${memory.ram}
      - -Wl,--defsym=crossproof_stack_size=${memory.stack}
    libraries: ["-Wl,--start-group", -lm, -lc, -lgcc, "-Wl,--end-group"]
    sources: ["*.c", "*.cpp"]
    include_dirs: [.]
    linker_script: image.ld
    prelink: true
    memory: {flash: 64 MiB, ram: 128 MiB, stack: 16 MiB}
