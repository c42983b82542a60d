description: ONNX models, turned into C by emx-onnx-cgen and checked against ONNX Runtime
suffixes: [.onnx]
keys: [dims]
prepare:
  run: ["${python}", -P, -m, crossproof.frontends.onnx.prepare]
  depends_on: {packages: [emx_onnx_cgen, onnx, onnxruntime]}
reference:
  run: ["${python}", -P, -m, crossproof.frontends.onnx.reference]
  depends_on: {packages: [onnx, onnxruntime]}
