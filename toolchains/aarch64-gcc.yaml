description: GCC, glibc and libstdc++ for Linux on 64-bit Arm
sources:
  - type: apt
    packages: [gcc-aarch64-linux-gnu, g++-aarch64-linux-gnu, libc6-dev-arm64-cross,
               binutils-aarch64-linux-gnu, binutils]
    # Runtimes of features that are trimmed away, and another architecture's binutils.
    without: [libasan*, libubsan*, libtsan*, liblsan*, libhwasan*, libgomp*, libitm*, libgprofng*,
              libcc1-*, binutils-*-linux-*]
trim:
  keep:
    - usr/bin/aarch64-linux-gnu-{gcc,g++,as,ld,ar,ranlib,nm,objdump,objcopy,readelf,addr2line,size,strip}
    - usr/bin/aarch64-linux-gnu-gcc-{ar,nm,ranlib}
    - usr/aarch64-linux-gnu/{bin,include}
    - usr/aarch64-linux-gnu/lib/{ld-linux*,*crt*.o,libc_nonshared.a,libm-*.a}
    - usr/aarch64-linux-gnu/lib/lib{c,m,mvec,dl,pthread,rt,util,gcc_s,stdc++}.{a,so,so.?}
    - usr/{lib,libexec}/gcc{,-cross}/aarch64-linux-gnu/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
    - usr/lib/gcc{,-cross}/aarch64-linux-gnu/*/{include,include-fixed,*.o}
    - usr/lib/gcc{,-cross}/aarch64-linux-gnu/*/lib{gcc,gcc_eh,gcc_s,stdc++,stdc++fs,supc++,atomic}.{a,so}
    # On an arm64 machine these packages are its native compiler, which is laid out otherwise.
    # It calls binutils by their plain names. It too links the cross glibc, as the emulator has.
    - usr/bin/{as,ld,ar,nm,ranlib}
    - usr/include/{c++,aarch64-linux-gnu/c++}
    - usr/lib/aarch64-linux-gnu/lib{gcc_s,stdc++}.so.?
paths:
  cc: usr/bin/aarch64-linux-gnu-gcc
  cxx: usr/bin/aarch64-linux-gnu-g++
  ar: usr/bin/aarch64-linux-gnu-ar
  ranlib: usr/bin/aarch64-linux-gnu-ranlib
  nm: usr/bin/aarch64-linux-gnu-nm
  gcc_ar: usr/bin/aarch64-linux-gnu-gcc-ar
  gcc_ranlib: usr/bin/aarch64-linux-gnu-gcc-ranlib
  gcc_nm: usr/bin/aarch64-linux-gnu-gcc-nm
  objdump: usr/bin/aarch64-linux-gnu-objdump
  objcopy: usr/bin/aarch64-linux-gnu-objcopy
  readelf: usr/bin/aarch64-linux-gnu-readelf
  addr2line: usr/bin/aarch64-linux-gnu-addr2line
  size: usr/bin/aarch64-linux-gnu-size
  strip: usr/bin/aarch64-linux-gnu-strip
  sysroot: .
arguments:
  cc: --sysroot=${sysroot}
  cxx: --sysroot=${sysroot}
checks:
  - files:
      check.c: |
        #include <math.h>
        #include <stdio.h>
        int main(int argc, char **argv) { return printf("%s %f\n", argv[0], exp(argc)) < 0; }
      check.cc: |
        #include <vector>
        int main(int argc, char **) { return std::vector<int>(argc).at(0); }
    run: ["${cc}", -static, check.c, -lm, -o, static]
  - run: ["${cxx}", check.cc, -o, dynamic]
  - run: ["${objdump}", -f, dynamic]
  - files: {lto.c: "int lto(int x) { return x + 1; }"}
    run: ["${cc}", -flto, -c, lto.c]
  - run: ["${gcc_ar}", rcs, lto.a, lto.o]
  - run: ["${cc}", -nostdlib, "-Wl,-e,lto,--require-defined=lto", lto.a]
