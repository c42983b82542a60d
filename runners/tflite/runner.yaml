description: TFLite models, turned into C with integer kernels and checked against TFLite Micro
suffixes: [.tflite]
keys: [options]
stand_in_for: [runtime]
note: crossproof's own generated C, not TFLite Micro. Its kernels are plain C with the same results.
prepare:
  tools: [tflite-schema]
  run: ["${python}", -P, -m, crossproof.frontends.tflite.prepare, "${tflite-schema.module}"]
  depends_on: {packages: [flatbuffers]}
reference:
  tools: [tflite-micro]
  run: ["${python}", -P, -m, crossproof.frontends.tflite.reference, "${tflite-micro.package}"]
  depends_on: {packages: [flatbuffers]}
sources: [engine.c, "kernels/*.c"]
include_dirs: [include]
flags: [-std=c99, -O2]
