# A model with a custom operator, which the official runtime alone cannot run.
targets: [aarch64]
models:
  # The reference is the host's runtime, with the same operator built in.
  - path: soft_clip.pte
    sources: [soft_clip.cpp]
    # With torch installed, this tests the exporter too:
    # make: [python, export.py, "${output}"]

  # The reference is what PyTorch computed at export, which also checks the operator's C++.
  - path: soft_clip.pte
    name: soft_clip_against_pytorch
    sources: [soft_clip.cpp]
    inputs: [ones]
    reference: {outputs: {ones: soft_clip.ones.npy}}

  # A bundled program brings its own inputs, and what PyTorch computed from them.
  - dense.bpte
