/* SOFTMAX and LOG_SOFTMAX, along the last axis. */
#include <math.h>

#include "fixed_point.h"

INLINE int32_t largest(int dtype, const void *row, int32_t size) {
    int32_t most = lowest(dtype);
    for (int32_t i = 0; i < size; i++)
        most = load(dtype, row, i) > most ? load(dtype, row, i) : most;
    return most;
}

static float largest_f32(const float *row, int32_t size) {
    float most = row[0];
    for (int32_t i = 1; i < size; i++)
        most = row[i] > most ? row[i] : most;
    return most;
}

static int32_t exp_s8(const tflite_softmax_params *p, int32_t difference) {
    return difference < p->diff_min ? 0 : tflite_exp(rescaled(difference, p->input), 5);
}

static void row_s8(const tflite_softmax_params *p, const int8_t *input, int dtype, void *output) {
    const int32_t most = largest(S8, input, p->row_size);
    uint32_t total = 0; /* Q12.19 */
    for (int32_t i = 0; i < p->row_size; i++)
        total += (uint32_t)tflite_rounding_shift(exp_s8(p, input[i] - most), 12);
    const int headroom = __builtin_clz(total | 1);
    const int32_t reciprocal = tflite_one_over_one_plus((int32_t)(total << headroom & INT32_MAX));
    const int shift = 12 - headroom + 31 - 8 * (int)size_of(dtype);
    for (int32_t i = 0; i < p->row_size; i++) {
        const int32_t share = tflite_high_mul(reciprocal, exp_s8(p, input[i] - most));
        store(dtype, output, i,
              saturate(dtype, tflite_rounding_shift(share, shift) + lowest(dtype)));
    }
}

static int32_t looked_up(const int16_t *table, int32_t x) {
    x = saturate(S16, x);
    const int16_t *entry = table + 256 + (x >> 7);
    return entry[0] + (((entry[1] - entry[0]) * (x & 127) + 64) >> 7);
}

static void row_s16(const tflite_softmax_params *p, const int16_t *input, int16_t *output) {
    const int32_t most = largest(S16, input, p->row_size);
    uint32_t total = 0; /* Q16.15 */
    for (int32_t i = 0; i < p->row_size; i++) {
        const int32_t x = wrapping_add(rescaled(input[i] - most, p->input), INT16_MAX);
        output[i] = (int16_t)looked_up(p->exp_lut, x);
        total += (uint32_t)output[i];
    }
    const int headroom = __builtin_clz(total | 2), shift = 31 - headroom;
    const int32_t normalised = (int32_t)(((total << headroom >> 1) + (1 << 13)) >> 14);
    const int32_t reciprocal = looked_up(p->one_by_one_lut, normalised - (3 << 15));
    for (int32_t i = 0; i < p->row_size; i++) {
        const int64_t rounded = (int64_t)(output[i] * reciprocal) + (1 << (shift - 1));
        output[i] = (int16_t)clamp((int32_t)(rounded >> shift), 0, INT16_MAX);
    }
}

INLINE void row_f32(const tflite_softmax_params *p, const float *input, float *output,
                    bool is_log) {
    const float most = largest_f32(input, p->row_size);
    float total = 0;
    for (int32_t i = 0; i < p->row_size; i++)
        total += output[i] = expf((input[i] - most) * p->beta);
    const float log_total = is_log ? logf(total) : 0;
    for (int32_t i = 0; i < p->row_size; i++)
        output[i] = is_log ? input[i] - most - log_total : output[i] / total;
}

INLINE void softmax(const tflite_layer *layer, int dtype, bool is_log) {
    const tflite_softmax_params *p = layer->params;
    const tflite_tensor *output = layer->outputs[0];
    for (int32_t row = 0; row < p->rows; row++) {
        const void *from = element(dtype, layer->inputs[0], row * p->row_size);
        void *to = element(output->dtype, output, row * p->row_size);
        if (dtype == S8)
            row_s8(p, from, output->dtype, to);
        else if (dtype == S16)
            row_s16(p, from, to);
        else
            row_f32(p, from, to, is_log);
    }
}

KERNELS(softmax, softmax(layer, dtype, false))
KERNEL(log_softmax_f32, softmax(layer, F32, true))
