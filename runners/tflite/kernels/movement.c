/* Operators that move elements and leave their values alone. */
#include <string.h>

#include "walk.h"

/* A call to memcpy costs more than a short run does. */
INLINE void copy_run(uint8_t *to, const uint8_t *from, int32_t size) {
    if (size > 8)
        memcpy(to, from, (size_t)size);
    else
        for (int32_t i = 0; i < size; i++)
            to[i] = from[i];
}

static void fill(const tflite_tensor *output, const uint8_t *pattern, int32_t pattern_size) {
    const int32_t size = output->count * (int32_t)size_of(output->dtype);
    if (pattern_size == 1)
        memset(output->data, *pattern, (size_t)size);
    else
        for (int32_t i = 0; i < size; i += pattern_size)
            copy_run((uint8_t *)output->data + i, pattern, pattern_size);
}

int tflite_move(const tflite_layer *layer) {
    const tflite_move_params *p = layer->params;
    if (p->fill)
        fill(layer->outputs[0], p->fill, p->fill_size);
    for (int32_t i = 0; i < p->copy_count; i++) {
        const tflite_copy *copy = &p->copies[i];
        const uint8_t *from = element(U8, layer->inputs[copy->input], copy->input_start);
        uint8_t *to = element(U8, layer->outputs[copy->output], copy->output_start);
        cursor at = {0};
        do
            copy_run(to + at.second, from + at.first, copy->size);
        while (advance(&copy->walk, &at));
    }
    return 0;
}

int tflite_gather(const tflite_layer *layer) {
    const tflite_gather_params *p = layer->params;
    const tflite_tensor *indices = layer->inputs[1];
    const int32_t per_batch = indices->count / p->batches;
    const uint8_t *from = layer->inputs[0]->data;
    uint8_t *to = layer->outputs[0]->data;
    for (int32_t batch = 0; batch < p->batches; batch++)
        for (int32_t outer = 0; outer < p->outer; outer++, from += p->axis_size * p->slice_size)
            for (int32_t i = 0; i < per_batch; i++, to += p->slice_size) {
                const int32_t index = load(S32, indices->data, batch * per_batch + i);
                if (index < 0 || index >= p->axis_size)
                    return crossproof_fail("GATHER's index %ld is not below %ld", (long)index,
                                           (long)p->axis_size);
                copy_run(to, from + index * p->slice_size, p->slice_size);
            }
    return 0;
}
