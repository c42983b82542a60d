/* Sums of products, and their way to an output: the heart of every layer with weights. */
#ifndef TFLITE_SUMS_H
#define TFLITE_SUMS_H

#include "fixed_point.h"

/* Only the member for the input's type is used. */
typedef struct {
    int32_t s8;
    int64_t s16;
    float f32;
} sum;

/* Every `step`-th element from `data` on, each with `offset` added. */
typedef struct {
    int dtype;
    const void *data;
    int32_t step, offset;
} vector;

INLINE vector vector_at(int dtype, const tflite_tensor *tensor, int32_t start, int32_t offset) {
    return (vector){dtype, element(dtype, tensor, start), 1, offset};
}

INLINE vector strided(vector plain, int32_t step) {
    plain.step = step;
    return plain;
}

INLINE int weights_for(int dtype) { return dtype == F32 ? F32 : S8; }

INLINE void add_products(sum *total, vector x, vector w, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (x.dtype == F32) {
            total->f32 += load_f32(x.data, i * x.step) * load_f32(w.data, i * w.step);
            continue;
        }
        const int32_t product = wrapping_mul(load(x.dtype, x.data, i * x.step) + x.offset,
                                             load(w.dtype, w.data, i * w.step) + w.offset);
        if (x.dtype == S8)
            total->s8 = wrapping_add(total->s8, product);
        else
            total->s16 += product;
    }
}

INLINE int32_t finished(int dtype, sum total, const tflite_tensor *bias, int32_t channel,
                        const tflite_quant *quant) {
    const int32_t which = quant->is_per_channel ? channel : 0;
    const int32_t multiplier = quant->multiplier[which], shift = quant->shift[which];
    int32_t value = dtype == S8 ? total.s8 : (int32_t)total.s16;
    if (dtype == S16 && quant->is_wide) {
        const uint64_t added = bias ? ((const uint64_t *)bias->data)[channel] : 0;
        value = tflite_requantized_wide((int64_t)((uint64_t)total.s16 + added), multiplier, shift);
    } else {
        value = wrapping_add(value, bias ? load(S32, bias->data, channel) : 0);
        value = tflite_requantized(value, multiplier, shift);
    }
    return activate(wrapping_add(value, quant->output_offset), &quant->activation);
}

INLINE float with_bias(sum total, const tflite_tensor *bias, int32_t channel) {
    return bias ? total.f32 + load_f32(bias->data, channel) : total.f32;
}

INLINE void store_sum(int dtype, void *output, int32_t index, sum total, const tflite_tensor *bias,
                      int32_t channel, const tflite_quant *quant) {
    if (dtype == F32)
        store_f32(output, index, activate_f32(with_bias(total, bias, channel), &quant->activation));
    else
        store(dtype, output, index, finished(dtype, total, bias, channel, quant));
}

#endif
