description: Valgrind's memcheck, which finds reads of memory that was never set
sources:
  # The rest is debug information for the machine's glibc, which a static program does not load.
  - {type: apt, packages: valgrind, without: "*"}
trim:
  keep:
    - usr/bin/valgrind.bin
    - usr/include/valgrind/{valgrind,memcheck}.h
    - usr/libexec/valgrind/{default.supp,memcheck-*64-linux}
paths:
  valgrind: usr/bin/valgrind.bin
  tools: usr/libexec/valgrind
  include: usr/include
env:
  VALGRIND_LIB: ${tools}
checks:
  - run: ["${valgrind}", --command-line-only=yes, --help]
launchers:
  memcheck:
    command:
      - ${valgrind}
      - --command-line-only=yes
      - --quiet
      - --vgdb=no
      - --error-limit=no
      - --read-inline-info=no
      - --main-stacksize=268435456
      - --max-stackframe=268435456
      - --num-callers=24
      - ${image}
      - ${arguments}
    native: true
