description: GCC and picolibc for bare-metal Arm
sources:
  - type: apt
    packages: [gcc-arm-none-eabi, picolibc-arm-none-eabi]
trim:
  keep:
    - usr/bin/arm-none-eabi-{gcc,g++,as,ld,ar,ranlib,nm,objdump,objcopy,readelf,addr2line,size,strip}
    - usr/bin/arm-none-eabi-gcc-{ar,nm,ranlib}
    - usr/lib/arm-none-eabi/bin
    - usr/{lib,libexec}/gcc/arm-none-eabi/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
    - usr/lib/gcc/arm-none-eabi/*/{include,include-fixed}
    - usr/lib/picolibc/arm-none-eabi/include
    # One line for each multilib, as `gcc -print-multi-directory FLAGS` names it.
    - usr/lib/{gcc/arm-none-eabi/*,picolibc/arm-none-eabi/lib}/thumb/v6-m/nofp
    - usr/lib/{gcc/arm-none-eabi/*,picolibc/arm-none-eabi/lib}/thumb/v7e-m+fp/hard
    - usr/lib/{gcc/arm-none-eabi/*,picolibc/arm-none-eabi/lib}/thumb/v8-m.main+dp/hard
  drop: usr/lib/picolibc/**/release
paths:
  cc: usr/bin/arm-none-eabi-gcc
  cxx: usr/bin/arm-none-eabi-g++
  ar: usr/bin/arm-none-eabi-ar
  ranlib: usr/bin/arm-none-eabi-ranlib
  nm: usr/bin/arm-none-eabi-nm
  gcc_ar: usr/bin/arm-none-eabi-gcc-ar
  gcc_ranlib: usr/bin/arm-none-eabi-gcc-ranlib
  gcc_nm: usr/bin/arm-none-eabi-gcc-nm
  objdump: usr/bin/arm-none-eabi-objdump
  objcopy: usr/bin/arm-none-eabi-objcopy
  readelf: usr/bin/arm-none-eabi-readelf
  addr2line: usr/bin/arm-none-eabi-addr2line
  size: usr/bin/arm-none-eabi-size
  strip: usr/bin/arm-none-eabi-strip
  compiler_dir: usr/lib/gcc/arm-none-eabi/*
  picolibc: usr/lib/picolibc/arm-none-eabi
checks:
  - files:
      check.c: |
        #include <math.h>
        #include <stdint.h>
        float check(float x, int32_t n) { return floorf(x) / n; }
    run: ["${cc}", -mcpu=cortex-m0, -mthumb, -isystem, "${picolibc}/include", -nostdlib,
          "-Wl,-e,check", check.c, "-L${picolibc}/lib/thumb/v6-m/nofp", -lm, -lc, -lgcc]
  - run: ["${cxx}", -mcpu=cortex-m0, -mthumb, -isystem, "${picolibc}/include", -xc++, -c, check.c]
  - run: ["${ar}", rcs, check.a, check.o]
  - run: ["${objdump}", -d, a.out]
  - files: {lto.c: "int lto(int x) { return x + 1; }"}
    run: ["${cc}", -mcpu=cortex-m0, -mthumb, -flto, -c, lto.c]
  - run: ["${gcc_ar}", rcs, lto.a, lto.o]
  - run: ["${cc}", -mcpu=cortex-m0, -mthumb, -nostdlib, "-Wl,-e,lto,--require-defined=lto", lto.a]
