/* SVDF: each filter makes one feature a call, and weighs its last few. `dtype` is the state's. */
#include <string.h>

#include "sums.h"

enum { INPUT, FEATURE_WEIGHTS, TIME_WEIGHTS, BIAS, STATE };

INLINE void remember_feature(const tflite_layer *layer, int dtype, int32_t batch, int32_t filter,
                             int32_t newest) {
    const tflite_svdf_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[INPUT], *state = layer->inputs[STATE];
    const int32_t depth = input->shape[1];
    const int given = weights_for(dtype);
    sum total = {0, 0, 0};
    add_products(&total, vector_at(given, input, batch * depth, p->input_offset),
                 vector_at(given, layer->inputs[FEATURE_WEIGHTS], filter * depth, 0), depth);
    if (dtype == F32)
        store_f32(state->data, newest, total.f32);
    else /* TFLite Micro saturates before it adds the zero point, so this may wrap. */
        store(dtype, state->data, newest,
              saturate(dtype, rescaled(total.s8, p->feature)) + state->zero_point);
}

INLINE void svdf(const tflite_layer *layer, int dtype) {
    const tflite_svdf_params *p = layer->params;
    const tflite_tensor *time = layer->inputs[TIME_WEIGHTS], *bias = layer->inputs[BIAS];
    const tflite_tensor *state = layer->inputs[STATE], *output = layer->outputs[0];
    const int32_t filters = time->shape[0], memory = time->shape[1], units = output->shape[1];
    memmove(state->data, element(dtype, state, 1), (size_t)(state->count - 1) * size_of(dtype));
    for (int32_t batch = 0; batch < output->shape[0]; batch++)
        for (int32_t unit = 0; unit < units; unit++) {
            sum total = {0, 0, 0};
            for (int32_t filter = unit * p->rank; filter < (unit + 1) * p->rank; filter++) {
                const int32_t oldest = (batch * filters + filter) * memory;
                remember_feature(layer, dtype, batch, filter, oldest + memory - 1);
                add_products(&total, vector_at(dtype, state, oldest, -state->zero_point),
                             vector_at(dtype, time, filter * memory, 0), memory);
            }
            const int32_t index = batch * units + unit;
            if (dtype == F32) {
                store_f32(output->data, index,
                          activate_f32(with_bias(total, bias, unit), &p->activation));
                continue;
            }
            int32_t value = dtype == S8 ? total.s8 : (int32_t)total.s16;
            value = rescaled(wrapping_add(value, bias ? load(S32, bias->data, unit) : 0), p->time);
            store(S8, output->data, index, saturate(S8, wrapping_add(value, p->output_offset)));
        }
}

KERNELS(svdf, svdf(layer, dtype))
