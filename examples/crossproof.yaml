targets: [thumbv6m, hifi4, vision]

models:
  - path: models/digits_mlp.onnx
    dims: {batch: 10}
    inputs: [ones, random, edges, recordings/digits.npy]

  # Integer arithmetic throughout, so it needs no `tolerance: {steps: ...}`.
  - path: models/digits_cnn_int8.onnx
    dims: {batch: 10}
    inputs: [ones, random, edges, recordings/digits.npy]
    ranges: {image: [0, 1]}

  - models/waveform_conv1d.onnx
  - models/waveform_int8.tflite

  - path: models/noise_gate.onnx
    state: {frames_in: frames_out, hidden_in: hidden_out}

  - pte/networks/ds_cnn.pte
  - pte/networks/attention_block.pte

  - path: models/fir.c
    function: fir
    signature:
      inputs: [{dtype: float32, shape: [64]}]
      outputs: [{dtype: float32, shape: [56]}]
    reference: {source: models/fir_reference.c, function: fir_reference}

# This repository's own workflow: `crossproof workflow --config examples/crossproof.yaml`.
ci:
  install: ..
  constraints: ../requirements.txt
  python: "3.11"
  triggers:
    push: {branches: main}
    pull_request:
    workflow_dispatch:
