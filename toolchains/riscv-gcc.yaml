description: GCC and picolibc for bare-metal RISC-V
sources:
  - type: apt
    packages: [gcc-riscv64-unknown-elf, picolibc-riscv64-unknown-elf]
trim:
  keep:
    - usr/bin/riscv64-unknown-elf-{gcc,g++,as,ld,ar,ranlib,nm,objdump,objcopy,readelf,addr2line,size,strip}
    - usr/bin/riscv64-unknown-elf-gcc-{ar,nm,ranlib}
    - usr/lib/riscv64-unknown-elf/bin
    - usr/{lib,libexec}/gcc/riscv64-unknown-elf/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
    - usr/lib/gcc/riscv64-unknown-elf/*/{include,include-fixed}
    - usr/lib/picolibc/riscv64-unknown-elf/include
    # One line for each multilib, as `gcc -print-multi-directory FLAGS` names it.
    - usr/lib/{gcc/riscv64-unknown-elf/*,picolibc/riscv64-unknown-elf/lib}/rv32imac/ilp32
  drop: usr/lib/picolibc/**/release
paths:
  cc: usr/bin/riscv64-unknown-elf-gcc
  cxx: usr/bin/riscv64-unknown-elf-g++
  ar: usr/bin/riscv64-unknown-elf-ar
  ranlib: usr/bin/riscv64-unknown-elf-ranlib
  nm: usr/bin/riscv64-unknown-elf-nm
  gcc_ar: usr/bin/riscv64-unknown-elf-gcc-ar
  gcc_ranlib: usr/bin/riscv64-unknown-elf-gcc-ranlib
  gcc_nm: usr/bin/riscv64-unknown-elf-gcc-nm
  objdump: usr/bin/riscv64-unknown-elf-objdump
  objcopy: usr/bin/riscv64-unknown-elf-objcopy
  readelf: usr/bin/riscv64-unknown-elf-readelf
  addr2line: usr/bin/riscv64-unknown-elf-addr2line
  size: usr/bin/riscv64-unknown-elf-size
  strip: usr/bin/riscv64-unknown-elf-strip
  compiler_dir: usr/lib/gcc/riscv64-unknown-elf/*
  picolibc: usr/lib/picolibc/riscv64-unknown-elf
checks:
  - files:
      check.c: |
        #include <math.h>
        #include <stdint.h>
        float check(float x, int32_t n) { return floorf(x) / n; }
    run: ["${cc}", -march=rv32imac, -mabi=ilp32, -isystem, "${picolibc}/include", -nostdlib,
          "-Wl,-e,check", check.c, "-L${picolibc}/lib/rv32imac/ilp32", -lm, -lc, -lgcc]
  - run: ["${cxx}", -march=rv32imac, -mabi=ilp32, -isystem, "${picolibc}/include", -xc++, -c, check.c]
  - run: ["${ar}", rcs, check.a, check.o]
  - run: ["${objdump}", -d, a.out]
  - files: {lto.c: "int lto(int x) { return x + 1; }"}
    run: ["${cc}", -march=rv32imac, -mabi=ilp32, -flto, -c, lto.c]
  - run: ["${gcc_ar}", rcs, lto.a, lto.o]
  - run: ["${cc}", -march=rv32imac, -mabi=ilp32, -nostdlib, "-Wl,-e,lto,--require-defined=lto", lto.a]
