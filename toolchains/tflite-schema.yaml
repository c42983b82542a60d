description: The official .tflite schema, as plain Python that any machine can import
sources:
  - type: pypi
    package: tflite-micro
    version: 0.dev20261023182759
    architecture: x86_64
    wheels:
      x86_64:
        tag: cp311-cp311-manylinux_2_28_x86_64
        sha256: 15de433ac849d6bc09b314ce455347af480ebdb6335d8680e4fb8c3fd2b59af2
trim:
  keep: [tflite_micro/tensorflow/lite/micro/python/schema_py_generated.py]
isolate: false
paths:
  module: tflite_micro/tensorflow/lite/micro/python/schema_py_generated.py
