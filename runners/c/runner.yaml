description: A C or C++17 function, called as its signature says.
suffixes: [.c, .cc, .cpp, .cxx, .h, .hpp]
keys: [function, signature, constants, arguments]
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.c.prepare]
  depends_on: {reads_model: false}
include_dirs: [include]
