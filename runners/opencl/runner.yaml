description: An OpenCL C kernel, which the device compiles when it runs
suffixes: [.cl]
keys: [function, signature, options]
platform: opencl
reference_target: opencl-cpu
bare_metal: false
loads_model: true
compiles_model: true
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.opencl.prepare]
  depends_on: {}
tools: [opencl-headers]
sources: ["*.c"]
include_dirs: [include]
flags: ["-isystem${opencl-headers.include}"]
defines: [_GNU_SOURCE]
libraries: [-ldl]
