# A runner from a list of sources. It drives the IIR filter of emlearn, a C library on PyPI.
models:
  - path: low_pass.sos
    signature:
      inputs: [{dtype: float32, shape: [128]}]
      outputs: [{dtype: float32, shape: [128]}]

define:
  toolchains:
    emlearn:
      sources:
        - type: pypi
          package: emlearn
          version: 0.23.2
          wheels:
            any:
              tag: py3-none-any
              sha256: d50982a7b3808823c943d0858e1ce7862ae88d2009d2d548e951434e3c4774cd
      trim: {keep: emlearn/*.h}
      paths: {include: emlearn}
  runners:
    iir:
      suffixes: [.sos]
      loads_model: true
      tools: [emlearn]
      include_dirs: ["${emlearn.include}"]
      sources: [engine.c]
      reference:
        run: ["${python}", "${here}/reference.py"]
        depends_on: {files: ["${here}/reference.py"]}
