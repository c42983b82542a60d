# Existing functions, tested with no wrapper at the lengths where a loop has a tail.
models:
  - path: dsp.c
    name: scale
    function: scale
    sweep: {N: [0, 1, 3, 16, 17]}
    signature:
      inputs:
        - {name: x, dtype: int16, shape: ["${N}"]}
        - {name: gain, dtype: int16, shape: [], by_value: true}
      outputs: [{name: y, dtype: int32, shape: ["${N}"]}]
      arguments: [x, y, "${N}", gain]
      success: DSP_OK
    budget: {instructions: "20 * ${N} + 100"}

  - path: dsp.c
    name: dot
    function: dot
    sweep: {N: [1, 17]}
    signature:
      inputs:
        - {name: a, dtype: int16, shape: ["${N}"]}
        - {name: b, dtype: int16, shape: ["${N}"]}
      outputs: [{dtype: int64, shape: [], returned: true}]
      arguments: [a, b, "${N}"]
