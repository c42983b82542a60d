description: ccache, for a project's own CMake or command build
sources:
  - type: apt
    packages: ccache
trim:
  keep: usr/bin/ccache
paths:
  ccache: usr/bin/ccache
checks:
  - run: ["${ccache}", --version]
