description: GCC, glibc and libstdc++ for this machine
sources:
  - type: apt
    packages: [gcc, g++, libc6-dev, libc6]
    # Runtimes of features that are trimmed away, and what glibc wants only for networking.
    without: [libtsan*, liblsan*, libhwasan*, libgomp*, libitm*, libgprofng*, libcc1-*,
              libnsl-dev, libtirpc-dev, rpcsvc-proto, libc-dev-bin]
trim:
  keep:
    # glibc's linker scripts name its files by way of these links.
    - "{lib,lib64}"
    - usr/bin/{gcc,g++,as,ld,ar,ranlib,nm,objdump,objcopy,readelf,addr2line,size,strip}
    - usr/bin/gcc-{ar,nm,ranlib}
    - usr/include
    - usr/lib/bfd-plugins/liblto_plugin.so # With it, plain `ar` indexes -flto objects.
    - usr/{lib,libexec}/gcc/*/*/{cc1,cc1plus,collect2,lto1,lto-wrapper,liblto_plugin.so}
    - usr/lib/gcc/*/*/{include,include-fixed,*.o,libsanitizer.spec}
    - usr/lib/gcc/*/*/lib{gcc,gcc_eh,gcc_s,stdc++,stdc++fs,supc++,atomic,asan,ubsan}.{a,so}
    - usr/{lib,lib64,lib/*-linux-gnu}/ld-linux*
    - usr/lib/*-linux-gnu/{*crt*.o,libc_nonshared.a,libm-*.a}
    - usr/lib/*-linux-gnu/lib{c,m,mvec,dl,pthread,rt,util,gcc_s,stdc++}.{a,so,so.?}
paths:
  cc: usr/bin/gcc
  cxx: usr/bin/g++
  ar: usr/bin/ar
  ranlib: usr/bin/ranlib
  nm: usr/bin/nm
  gcc_ar: usr/bin/gcc-ar
  gcc_ranlib: usr/bin/gcc-ranlib
  gcc_nm: usr/bin/gcc-nm
  objdump: usr/bin/objdump
  objcopy: usr/bin/objcopy
  readelf: usr/bin/readelf
  addr2line: usr/bin/addr2line
  size: usr/bin/size
  strip: usr/bin/strip
  sysroot: .
arguments:
  cc: --sysroot=${sysroot}
  cxx: --sysroot=${sysroot}
checks:
  - files:
      check.c: |
        #include <errno.h>
        #include <math.h>
        #include <stdio.h>
        int main(int argc, char **argv) { return printf("%s %f\n", argv[0], exp(argc)) < 0; }
      check.cc: |
        #include <optional>
        #include <vector>
        int main(int argc, char **) { return *std::optional(std::vector<int>(argc).at(0)); }
    run: ["${cc}", -static, check.c, -lm, -o, static]
  - run: [./static]
  - run: ["${cxx}", -std=c++17, check.cc, -o, dynamic]
  - run: [./dynamic]
  - run: ["${cc}", "-fsanitize=address,undefined", -static-libasan, -static-libubsan, check.c, -lm]
  - run: ["${ar}", rcs, check.a, dynamic]
  - run: ["${objdump}", -f, dynamic]
  - files: {lto.c: "int lto(int x) { return x + 1; }"}
    run: ["${cc}", -flto, -c, lto.c]
  - run: ["${ar}", rcs, lto.a, lto.o]
  - run: ["${cc}", -nostdlib, "-Wl,-e,lto,--require-defined=lto", lto.a]
