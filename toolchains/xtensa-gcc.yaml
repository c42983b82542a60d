description: GCC and picolibc for Xtensa (the LX106 core, call0 ABI)
sources:
  - type: apt
    packages: [gcc-xtensa-lx106, picolibc-xtensa-lx106-elf]
trim:
  keep:
    - usr/bin/xtensa-lx106-elf-{gcc,g++,as,ld,ar,ranlib,nm,objdump,objcopy,readelf,addr2line,size,strip}
    - usr/bin/xtensa-lx106-elf-gcc-{ar,nm,ranlib}
    - usr/{lib,libexec}/gcc/xtensa-lx106-elf/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
    - usr/lib/gcc/xtensa-lx106-elf/*/{include,include-fixed,libgcc.a,crt*.o}
    - usr/lib/xtensa-lx106-elf/{bin,include,lib}
  drop: usr/lib/xtensa-lx106-elf/lib/release
paths:
  cc: usr/bin/xtensa-lx106-elf-gcc
  cxx: usr/bin/xtensa-lx106-elf-g++
  ar: usr/bin/xtensa-lx106-elf-ar
  ranlib: usr/bin/xtensa-lx106-elf-ranlib
  nm: usr/bin/xtensa-lx106-elf-nm
  gcc_ar: usr/bin/xtensa-lx106-elf-gcc-ar
  gcc_ranlib: usr/bin/xtensa-lx106-elf-gcc-ranlib
  gcc_nm: usr/bin/xtensa-lx106-elf-gcc-nm
  objdump: usr/bin/xtensa-lx106-elf-objdump
  objcopy: usr/bin/xtensa-lx106-elf-objcopy
  readelf: usr/bin/xtensa-lx106-elf-readelf
  addr2line: usr/bin/xtensa-lx106-elf-addr2line
  size: usr/bin/xtensa-lx106-elf-size
  strip: usr/bin/xtensa-lx106-elf-strip
  compiler_dir: usr/lib/gcc/xtensa-lx106-elf/*
  picolibc: usr/lib/xtensa-lx106-elf
checks:
  - files:
      check.c: |
        #include <stdint.h>
        #include <string.h>
        int32_t check(const char *text) { return strlen(text); }
    run: ["${cc}", -mlongcalls, -isystem, "${picolibc}/include", -nostdlib, "-Wl,-e,check",
          check.c, "-L${picolibc}/lib", -lc, -lgcc]
  - run: ["${cxx}", -isystem, "${picolibc}/include", -xc++, -c, check.c]
  - run: ["${ar}", rcs, check.a, check.o]
  - run: ["${objdump}", -d, a.out]
  - files: {lto.c: "int lto(int x) { return x + 1; }"}
    run: ["${cc}", -flto, -c, lto.c]
  - run: ["${gcc_ar}", rcs, lto.a, lto.o]
  - run: ["${cc}", -nostdlib, "-Wl,-e,lto,--require-defined=lto", lto.a]
