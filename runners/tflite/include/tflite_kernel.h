/* What a kernel of the `tflite` runner is given, and the kernels that are built in.
 *
 * Inputs and outputs are in the order of the .tflite file. The parameters are worked out ahead of
 * time, with CMSIS-NN's names and signs: an input's offset is minus its zero point, the output's
 * is its zero point, and a positive shift is to the left.
 */
#ifndef TFLITE_KERNEL_H
#define TFLITE_KERNEL_H

#include <stdbool.h>

#include "crossproof_engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Dense and row-major, so images are NHWC. */
typedef struct {
    void *data; /* 16-byte aligned. In flash, for a constant. */
    const int32_t *shape;
    int32_t count; /* Of elements. */
    float scale;   /* With `zero_point`, the first channel's. Zero if it is not quantised. */
    int32_t zero_point;
    uint32_t number; /* Its index in the file. */
    uint8_t rank;
    uint8_t dtype; /* CROSSPROOF_INT8 and so on. */
} tflite_tensor;

typedef struct {
    const tflite_tensor *const *inputs; /* NULL for one that is left out, such as a bias. */
    const tflite_tensor *const *outputs;
    uint16_t input_count, output_count;
    const void *params; /* One of the types below. NULL for an operator with no built-in kernel. */
    void *scratch;      /* As much as the config asks for, 16-byte aligned and not zeroed. */
    size_t scratch_size;
} tflite_layer;

/* Returns 0, or the value of crossproof_fail. No output overlaps an input. */
typedef int tflite_kernel(const tflite_layer *layer);

/* ---- Parts of parameters ---- */

typedef struct {
    int32_t w, h;
} tflite_tile;

/* The fused activation, as bounds on the output. */
typedef struct {
    int32_t min, max;
    float min_f32, max_f32;
} tflite_activation;

/* Multiplies by multiplier * 2^(shift - 31). */
typedef struct {
    int32_t multiplier, shift;
} tflite_rescale;

/* From sums of products to outputs. In float32 only `activation` is set. */
typedef struct {
    int32_t input_offset, filter_offset, output_offset;
    const int32_t *multiplier, *shift; /* One for each output channel, or else just one. */
    bool is_per_channel;               /* Always, for the convolutions. */
    bool is_wide;                      /* Whether sums, and any bias, have 64 bits. */
    tflite_activation activation;
} tflite_quant;

/* Nested loops that move two positions in step. The last axis is the innermost. */
typedef struct {
    int32_t count, first_step, second_step;
} tflite_axis;

typedef struct {
    const tflite_axis *axes;
    int32_t rank;
} tflite_walk;

/* ---- Parameters, and the kernels that take them ---- */

typedef struct {
    tflite_tile stride, padding, dilation; /* `padding` is at the top and the left. */
    int32_t depth_multiplier;
    tflite_quant quant;
} tflite_conv_params;

/* Input, filter and bias. The filter is OHWI, or 1HWO if depthwise. */
tflite_kernel tflite_conv_2d_s8, tflite_conv_2d_s16, tflite_conv_2d_f32;
tflite_kernel tflite_depthwise_conv_2d_s8, tflite_depthwise_conv_2d_s16,
    tflite_depthwise_conv_2d_f32;
/* Output shape, filter, input and bias. */
tflite_kernel tflite_transpose_conv_s8, tflite_transpose_conv_s16, tflite_transpose_conv_f32;

typedef struct {
    int32_t batches, depth, units;
    tflite_quant quant;
} tflite_fc_params;

/* Input, weights [units, depth] and bias. */
tflite_kernel tflite_fully_connected_s8, tflite_fully_connected_s16, tflite_fully_connected_f32;

typedef struct {
    int32_t rows, depth, columns;
    bool adj_x, adj_y;
    tflite_walk batches;
    tflite_quant quant;
} tflite_matmul_params;

tflite_kernel tflite_batch_matmul_s8, tflite_batch_matmul_s16, tflite_batch_matmul_f32;

typedef struct {
    int32_t rank, input_offset, output_offset;
    tflite_rescale feature, time;
    tflite_activation activation;
} tflite_svdf_params;

/* Input, feature weights, time weights, bias and state. The suffix is the state's type. */
tflite_kernel tflite_svdf_s8, tflite_svdf_s16, tflite_svdf_f32;

/* In int16, a gate's sum is in Q3.12, and its result in Q0.15. */
typedef struct {
    tflite_quant input, recurrent;
} tflite_gate;

typedef struct {
    int32_t batches, time_steps, depth, units;
    bool time_major;
    tflite_gate gates[4]; /* Input, forget, cell and output. */
    tflite_rescale forget_to_cell, input_to_cell, output;
    int32_t output_offset, cell_scale_power;
    tflite_activation cell_clip;
    const uint16_t *table; /* As in tflite_sigmoid_params. */
} tflite_lstm_params;

/* The input is 0, its weights 1 to 4, the recurrent weights 5 to 8, and the biases 12 to 15.
 * The hidden state is 18, and the cell state 19. */
tflite_kernel tflite_lstm_s8, tflite_lstm_s16, tflite_lstm_f32;

typedef struct {
    tflite_tile stride, padding, filter;
    tflite_activation activation;
} tflite_pool_params;

tflite_kernel tflite_average_pool_2d_s8, tflite_average_pool_2d_s16, tflite_average_pool_2d_f32;
tflite_kernel tflite_max_pool_2d_s8, tflite_max_pool_2d_s16, tflite_max_pool_2d_f32;

typedef struct {
    tflite_walk kept, reduced; /* Through the input. */
    int32_t count;             /* Of the elements that make one output. */
    int32_t input_offset, output_offset;
    tflite_rescale output; /* For MEAN, it divides by `count` too. */
} tflite_reduce_params;

tflite_kernel tflite_mean_f32, tflite_sum_s8, tflite_sum_s16, tflite_sum_f32;
tflite_kernel tflite_reduce_max_s8, tflite_reduce_max_f32, tflite_arg_max_s8, tflite_arg_max_f32;
tflite_kernel tflite_reduce_min_s8, tflite_reduce_min_f32, tflite_arg_min_s8, tflite_arg_min_f32;

typedef struct {
    tflite_walk walk; /* Through the two inputs, in the output's order. */
    int32_t input1_offset, input2_offset, output_offset, left_shift;
    tflite_rescale input1, input2; /* For PRELU, those for positive and negative inputs. */
    tflite_rescale output;
    tflite_activation activation;
} tflite_binary_params;

tflite_kernel tflite_add_s8, tflite_add_s16, tflite_add_f32, tflite_add_s32;
tflite_kernel tflite_sub_s8, tflite_sub_s16, tflite_sub_f32;
tflite_kernel tflite_mul_s8, tflite_mul_s16, tflite_mul_f32, tflite_div_f32;
tflite_kernel tflite_prelu_s8, tflite_prelu_s16, tflite_prelu_f32;
tflite_kernel tflite_maximum_s8, tflite_maximum_s16, tflite_maximum_f32;
tflite_kernel tflite_minimum_s8, tflite_minimum_s16, tflite_minimum_f32;
tflite_kernel tflite_squared_difference_s8, tflite_squared_difference_s16,
    tflite_squared_difference_f32;

typedef struct {
    int32_t rows, row_size;
    tflite_rescale input;
    int32_t diff_min;                       /* For int8. */
    const int16_t *exp_lut, *one_by_one_lut; /* For int16: 513 entries each. */
    float beta;
} tflite_softmax_params;

/* The int8 kernel also writes int16. */
tflite_kernel tflite_softmax_s8, tflite_softmax_s16, tflite_softmax_f32, tflite_log_softmax_f32;

typedef struct {
    int32_t input_offset, input_radius; /* For int8. */
    tflite_rescale input;               /* For int16: times the multiplier, then to the right. */
    const uint16_t *table;              /* For int16: the logistic of i / 24, in 65,536ths. */
} tflite_sigmoid_params;

tflite_kernel tflite_logistic_s8, tflite_logistic_s16, tflite_logistic_f32;
tflite_kernel tflite_tanh_s8, tflite_tanh_s16, tflite_tanh_f32;

/* A slope for each side of zero, then bounds: RELU, RELU6, LEAKY_RELU, ABS and QUANTIZE. */
typedef struct {
    int32_t input_offset, output_offset;
    tflite_rescale positive, negative;
    float alpha; /* In float32, the slope below zero. */
    tflite_activation activation;
} tflite_linear_params;

tflite_kernel tflite_rectify_s8, tflite_rectify_s16, tflite_rectify_f32;
tflite_kernel tflite_abs_s8, tflite_abs_s16;
tflite_kernel tflite_clamp_s8, tflite_clamp_s16, tflite_clamp_f32; /* Only the bounds. */
tflite_kernel tflite_quantize_f32, tflite_requantize, tflite_dequantize;

typedef struct {
    int32_t input_offset, output_offset;
    tflite_rescale gate, output; /* The multipliers have 16 bits. */
} tflite_hard_swish_params;

tflite_kernel tflite_hard_swish_s8, tflite_hard_swish_f32;

typedef struct {
    const int8_t *table; /* The result for each input, from -128 up. */
} tflite_lookup_params;

tflite_kernel tflite_lookup_s8;

/* These take no parameters. */
tflite_kernel tflite_elu_f32, tflite_abs_f32, tflite_neg_f32, tflite_square_f32, tflite_sqrt_f32,
    tflite_rsqrt_f32, tflite_exp_f32, tflite_log_f32, tflite_sin_f32, tflite_cos_f32,
    tflite_floor_f32, tflite_ceil_f32, tflite_round_f32;

/* Where one row or column of the output comes from. */
typedef struct {
    int32_t lower, upper;
    int32_t share; /* That of `upper`, in 1,024ths. */
    float share_f32;
} tflite_source;

typedef struct {
    bool align_corners, half_pixel_centers;
    const tflite_source *rows, *columns;
} tflite_resize_params;

tflite_kernel tflite_resize_nearest_neighbor, tflite_resize_bilinear_s8, tflite_resize_bilinear_f32;

/* Runs of `size` bytes, from an input (the first position) to an output (the second). */
typedef struct {
    uint16_t input, output;
    int32_t input_start, output_start, size;
    tflite_walk walk;
} tflite_copy;

/* RESHAPE, PAD, CONCATENATION, SPLIT, STRIDED_SLICE, TRANSPOSE and their kin. */
typedef struct {
    int32_t axis;        /* If the operator has one. Never negative. */
    const uint8_t *fill; /* Repeated all over the output first, unless NULL. */
    int32_t fill_size, copy_count;
    const tflite_copy *copies;
} tflite_move_params;

tflite_kernel tflite_move;

typedef struct {
    int32_t batches, outer, axis_size, slice_size; /* `slice_size` is in bytes. */
} tflite_gather_params;

tflite_kernel tflite_gather;

#ifdef __cplusplus
}
#endif

#endif
