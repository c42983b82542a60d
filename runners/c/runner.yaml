description: A C or C++17 function that takes its inputs, then its outputs, as pointers.
suffixes: [.c, .cc, .cpp, .cxx, .h, .hpp]
keys: [function, signature, constants]
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.c.prepare]
  depends_on: {}
include_dirs: [include]
