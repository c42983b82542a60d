description: The source of libstdc++, of the same release as cxx-headers
sources:
  - type: apt
    packages: gcc-arm-none-eabi-source
    without: "*"
    unpack:
      archive: usr/src/gcc-arm-none-eabi-source.tar.*
      members:
        - libstdc++-v3/{libsupc++,src/shared,src/c++{98,11,17,20}}/**
        - libstdc++-v3/config/{io,locale/generic,locale/newlib,os/newlib}/*
        - libgcc/unwind-pe.h
trim:
  keep: [libstdc++-v3, libgcc]
isolate: false
paths:
  library: libstdc++-v3
  libgcc: libgcc
checks:
  - run: [ls, "${library}/src/c++98/tree.cc", "${libgcc}/unwind-pe.h"]
