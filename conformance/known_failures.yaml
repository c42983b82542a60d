# The node tests that do not pass, each under its cause. known.py has the schema.
onnx: 1.24.0
causes:
  - reason: >-
      The generator has no DequantizePacked or GlobalLpPool, and ONNX defines neither in other
      operators.
    lies_with: generator
    status: build-error
    says: ["unsupported operator DequantizePacked", "unsupported operator GlobalLpPool"]
    tests:
      - test_dequantizepacked_empty
      - test_dequantizepacked_iq4_nl_float16
      - test_dequantizepacked_mxfp4
      - test_dequantizepacked_q4_0
      - test_dequantizepacked_q5_1
      - test_globallppool_1d_p3
      - test_globallppool_3d
      - test_globallppool_default

  - reason: >-
      ImageDecoder needs image libraries, which the runner does not link.
    lies_with: crossproof
    status: build-error
    says: ["unsupported operator ImageDecoder"]
    tests:
      - test_image_decoder_decode_bmp_rgb
      - test_image_decoder_decode_jpeg2k_rgb
      - test_image_decoder_decode_jpeg_bgr
      - test_image_decoder_decode_jpeg_grayscale
      - test_image_decoder_decode_jpeg_rgb
      - test_image_decoder_decode_png_rgb
      - test_image_decoder_decode_pnm_rgb
      - test_image_decoder_decode_tiff_rgb
      - test_image_decoder_decode_webp_rgb

  - reason: >-
      The output shapes of Unique follow the data, and the test does not declare them.
    lies_with: crossproof
    status: build-error
    says: ["through Unique"]
    tests:
      - test_unique_length_1
      - test_unique_not_sorted_single_output
      - test_unique_not_sorted_with_axis
      - test_unique_not_sorted_without_axis
      - test_unique_not_sorted_without_axis_2d
      - test_unique_sorted_with_axis
      - test_unique_sorted_with_axis_3d
      - test_unique_sorted_with_negative_axis
      - test_unique_sorted_without_axis

  - reason: >-
      An inner tensor's shape follows an input's values, and the generator needs fixed shapes.
    lies_with: generator
    status: build-error
    says: ["it needs fixed shapes"]
    tests:
      - test_reduce_log_sum_exp_default_axes_keepdims_example_expanded_ver29
      - test_reduce_log_sum_exp_default_axes_keepdims_random_expanded_ver29
      - test_reduce_log_sum_exp_do_not_keepdims_example_expanded_ver29
      - test_reduce_log_sum_exp_do_not_keepdims_random_expanded_ver29
      - test_reduce_log_sum_exp_empty_set_expanded_ver29
      - test_reduce_log_sum_exp_float16_large_sum_expanded_ver29
      - test_reduce_log_sum_exp_keepdims_example_expanded_ver29
      - test_reduce_log_sum_exp_keepdims_random_expanded_ver29
      - test_reduce_log_sum_exp_negative_axes_keepdims_example_expanded_ver29
      - test_reduce_log_sum_exp_negative_axes_keepdims_random_expanded_ver29
      - test_unpack_3bit
      - test_unpack_3bit_expanded
      - test_unpack_rows_5bit
      - test_unpack_rows_5bit_expanded
      - test_unpack_ternary
      - test_unpack_ternary_expanded
      - test_unpack_uint32_axis
      - test_unpack_uint32_axis_expanded

  - reason: >-
      The generator's ScatterElements and ScatterND lack the mean reduction.
    lies_with: generator
    status: build-error
    says: ["got mean"]
    tests:
      - test_scatter_elements_mean
      - test_scatter_elements_mean_integer
      - test_scatternd_mean
      - test_scatternd_mean_integer

  - reason: >-
      The generator takes only certain patterns of Loop, and not this one.
    lies_with: generator
    status: build-error
    says: ["cannot generate Loop"]
    tests:
      - test_loop11

  - reason: >-
      The generator's MaxUnpool takes at most three spatial axes.
    lies_with: generator
    status: build-error
    says: ["1D/2D/3D inputs only"]
    tests:
      - test_maxunpool_export_4d

  - reason: >-
      The generator's LogSoftmax and SoftmaxCrossEntropyLoss take log(1 + x) without log1p, so a
      tiny result becomes 0.
    lies_with: generator
    status: mismatch
    says: ["Every wrong element is zero"]
    tests:
      - test_logsoftmax_small_log_probability_float32_axis_-1
      - test_logsoftmax_small_log_probability_float32_axis_0
      - test_logsoftmax_small_log_probability_float32_axis_1
      - test_logsoftmax_small_log_probability_float64_axis_-1
      - test_logsoftmax_small_log_probability_float64_axis_0
      - test_logsoftmax_small_log_probability_float64_axis_1
      - test_sce_small_loss_float32_mean
      - test_sce_small_loss_float32_mean_expanded
      - test_sce_small_loss_float32_none
      - test_sce_small_loss_float32_none_expanded
      - test_sce_small_loss_float32_sum
      - test_sce_small_loss_float32_sum_expanded
      - test_sce_small_loss_float64_mean
      - test_sce_small_loss_float64_mean_expanded
      - test_sce_small_loss_float64_none
      - test_sce_small_loss_float64_none_expanded
      - test_sce_small_loss_float64_sum
      - test_sce_small_loss_float64_sum_expanded

  - reason: >-
      The test's own graph takes log(1 + x) without Log1p, so cannot give the tiny results that it
      expects. ONNX's reference evaluator fails it too.
    lies_with: test
    status: mismatch
    says: ["Every wrong element is zero"]
    tests:
      - test_logsoftmax_small_log_probability_float32_axis_-1_expanded
      - test_logsoftmax_small_log_probability_float32_axis_-1_expanded_ver18
      - test_logsoftmax_small_log_probability_float32_axis_0_expanded
      - test_logsoftmax_small_log_probability_float32_axis_0_expanded_ver18
      - test_logsoftmax_small_log_probability_float32_axis_1_expanded
      - test_logsoftmax_small_log_probability_float32_axis_1_expanded_ver18
      - test_logsoftmax_small_log_probability_float64_axis_-1_expanded
      - test_logsoftmax_small_log_probability_float64_axis_-1_expanded_ver18
      - test_logsoftmax_small_log_probability_float64_axis_0_expanded
      - test_logsoftmax_small_log_probability_float64_axis_0_expanded_ver18
      - test_logsoftmax_small_log_probability_float64_axis_1_expanded
      - test_logsoftmax_small_log_probability_float64_axis_1_expanded_ver18

  - reason: >-
      The test expects one particular draw of random numbers.
    lies_with: test
    status: mismatch
    says: ["off by 1"]
    tests:
      - test_bernoulli
      - test_bernoulli_double
      - test_bernoulli_double_expanded
      - test_bernoulli_expanded
      - test_bernoulli_seed
      - test_bernoulli_seed_expanded

  - reason: >-
      The test expects NumPy's rounding error of 2e-7 where the answer is 0, with an atol of 1e-7.
    lies_with: test
    status: mismatch
    says: ["expected 1.9073487e-07"]
    tests:
      - test_dft_inverse
      - test_dft_inverse_opset19

  - reason: >-
      The generator's BitShift is a bare C shift, which is undefined for a count that is negative or
      not below the width. Arm's shift instructions happen to give what these tests expect.
    lies_with: generator
    status: mismatch
    says: ["(BitShift)"]
    targets: [host, hifi4, vision]
    tests:
      - test_bitshift_left_int32_negative_shift
      - test_bitshift_left_int32_shift_ge_width
      - test_bitshift_right_int32_negative_shift
      - test_bitshift_right_int32_shift_ge_width

  - reason: >-
      With align_corners and scales, the generator's Resize maps positions by the output's length
      before it is rounded down.
    lies_with: generator
    status: mismatch
    says: ["(Resize)"]
    tests:
      - test_resize_downsample_scales_cubic_align_corners
      - test_resize_downsample_scales_linear_align_corners

  - reason: >-
      With ceil_mode and count_include_pad, the test divides by the whole window where it overhangs
      the input. The generator, like ONNX Runtime, does not.
    lies_with: generator
    status: mismatch
    says: ["(AveragePool)"]
    tests:
      - test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True

  - reason: >-
      The generator's MaxUnpool reads indices as positions in the default output shape, not in
      output_shape.
    lies_with: generator
    status: mismatch
    says: ["(MaxUnpool)"]
    tests:
      - test_maxunpool_export_with_output_shape

  - reason: >-
      The generator's Pad wraps round the whole input, not round what a negative pad leaves of it.
    lies_with: generator
    status: mismatch
    says: ["(Pad)"]
    tests:
      - test_negative_pad_wrap

  - reason: >-
      float16 is computed in float32 with no rounding between nodes, and two elements land just
      outside an rtol of 1e-3.
    lies_with: crossproof
    status: mismatch
    says: ["2 of 192 elements differ"]
    tests:
      - test_attention_4d_causal_fp16_expanded
