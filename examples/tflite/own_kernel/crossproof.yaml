models:
  - path: ../../models/waveform_int8.tflite
    sources: conv.c
    options:
      kernels:
        CONV_2D: {function: conv_by_columns, scratch: 256}
