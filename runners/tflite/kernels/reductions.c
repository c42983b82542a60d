/* MEAN, SUM, REDUCE_MAX, REDUCE_MIN, ARG_MAX and ARG_MIN. */
#include "fixed_point.h"
#include "walk.h"

INLINE void add_up(const tflite_layer *layer, int dtype, bool divides) {
    const tflite_reduce_params *p = layer->params;
    const void *input = layer->inputs[0]->data;
    void *output = layer->outputs[0]->data;
    int32_t written = 0;
    cursor kept = {0}, at = {0};
    do {
        int32_t total = wrapping_mul(p->input_offset, p->count);
        float total_f32 = 0;
        do {
            if (dtype == F32)
                total_f32 += load_f32(input, kept.first + at.first);
            else
                total = wrapping_add(total, load(dtype, input, kept.first + at.first));
        } while (advance(&p->reduced, &at));
        if (dtype == F32)
            store_f32(output, written++, divides ? total_f32 / (float)p->count : total_f32);
        else
            store(dtype, output, written++,
                  saturate(dtype, wrapping_add(rescaled(total, p->output), p->output_offset)));
    } while (advance(&p->kept, &kept));
}

INLINE bool is_greater(int dtype, const void *data, int32_t one, int32_t other) {
    return dtype == F32 ? load_f32(data, one) > load_f32(data, other)
                        : load(dtype, data, one) > load(dtype, data, other);
}

/* Of equal elements, the first wins. */
INLINE void choose(const tflite_layer *layer, int dtype, bool is_max, bool gives_index) {
    const tflite_reduce_params *p = layer->params;
    const void *input = layer->inputs[0]->data;
    void *output = layer->outputs[0]->data;
    int32_t written = 0;
    cursor kept = {0}, at = {0};
    do {
        int32_t best = kept.first, best_index = 0;
        for (int32_t index = 1; advance(&p->reduced, &at); index++) {
            const int32_t here = kept.first + at.first;
            if (is_greater(dtype, input, is_max ? here : best, is_max ? best : here))
                best = here, best_index = index;
        }
        if (gives_index)
            store(S32, output, written++, best_index);
        else if (dtype == F32)
            store_f32(output, written++, load_f32(input, best));
        else
            store(dtype, output, written++, load(dtype, input, best));
    } while (advance(&p->kept, &kept));
}

#define CHOICE(name, is_max, gives_index)                                                          \
    KERNEL(name##_s8, choose(layer, S8, is_max, gives_index))                                      \
    KERNEL(name##_f32, choose(layer, F32, is_max, gives_index))

KERNELS(sum, add_up(layer, dtype, false))
KERNEL(mean_f32, add_up(layer, F32, true))
CHOICE(reduce_max, true, false)
CHOICE(reduce_min, false, false)
CHOICE(arg_max, true, true)
CHOICE(arg_min, false, true)
