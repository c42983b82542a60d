# For the `kernel` rows. It has only keys that the release knows.
models:
  - path: fir.c
    signature:
      inputs: [{dtype: float32, shape: [64]}]
      outputs: [{dtype: float32, shape: [61]}]
