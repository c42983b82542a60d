description: The official TFLite Micro wheel, for this machine and this Python
sources:
  - type: pypi
    package: tflite-micro
    version: 0.dev20261023182759
    wheels:
      x86_64:
        - tag: cp311-cp311-manylinux_2_28_x86_64
          sha256: 15de433ac849d6bc09b314ce455347af480ebdb6335d8680e4fb8c3fd2b59af2
        - tag: cp312-cp312-manylinux_2_28_x86_64
          sha256: ac9beddbed1dd977dfb15587d10f780816602288cdac31eda7ade158c0615897
        - tag: cp313-cp313-manylinux_2_28_x86_64
          sha256: 8cda50e0050c3ddf894655debc8c90ee4553be0902f50de2895ebb1ea8708d66
        - tag: cp314-cp314-manylinux_2_28_x86_64
          sha256: 51944024d21b3551b4107cf2734e2c135e2d1a51286097304dff312174a3e420
trim:
  keep: [tflite_micro]
isolate: false
paths:
  package: tflite_micro
