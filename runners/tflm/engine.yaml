# What `engine: tflm` adds to a runner.
suffixes: [.tflite]
keys: [options]
loads_model: true
prepare:
  tools: [tflite-schema]
  run: ["${python}", -P, -m, crossproof.frontends.tflite.for_tflm, "${tflite-schema.module}"]
  depends_on: {packages: [flatbuffers]}
reference:
  tools: [tflite-micro]
  run: ["${python}", -P, -m, crossproof.frontends.tflite.reference, "${tflite-micro.package}"]
  depends_on: {packages: [flatbuffers]}
sources: [engine.cpp]
include_dirs: [include]
