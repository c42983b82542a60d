/* RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR. */
#include <string.h>

#include "window.h"

int tflite_resize_nearest_neighbor(const tflite_layer *layer) {
    const tflite_resize_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *output = layer->outputs[0];
    const int dtype = input->dtype;
    FOR_EACH_PIXEL(output, n, y, x)
        memcpy(element(dtype, output, pixel(output, n, y, x)),
               element(dtype, input, pixel(input, n, p->rows[y].lower, p->columns[x].lower)),
               (size_t)input->shape[C] * size_of(dtype));
    return 0;
}

INLINE int32_t between(int32_t lower, int32_t upper, const tflite_source *at) {
    return lower * (1024 - at->share) + upper * at->share;
}

INLINE float between_f32(float lower, float upper, const tflite_source *at) {
    return lower * (1 - at->share_f32) + upper * at->share_f32;
}

INLINE void resize_bilinear(const tflite_layer *layer, int dtype) {
    const tflite_resize_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *output = layer->outputs[0];
    int32_t written = 0;
    FOR_EACH_PIXEL(output, n, y, x) {
        const tflite_source *row = &p->rows[y], *column = &p->columns[x];
        const void *a = element(dtype, input, pixel(input, n, row->lower, column->lower));
        const void *b = element(dtype, input, pixel(input, n, row->lower, column->upper));
        const void *c = element(dtype, input, pixel(input, n, row->upper, column->lower));
        const void *d = element(dtype, input, pixel(input, n, row->upper, column->upper));
        for (int32_t i = 0; i < input->shape[C]; i++) {
            if (dtype == F32) {
                const float top = between_f32(load_f32(a, i), load_f32(b, i), column);
                const float bottom = between_f32(load_f32(c, i), load_f32(d, i), column);
                store_f32(output->data, written++, between_f32(top, bottom, row));
                continue;
            }
            const int32_t value = between(between(load(S8, a, i), load(S8, b, i), column),
                                          between(load(S8, c, i), load(S8, d, i), column), row);
            store(S8, output->data, written++,
                  (value + (value > 0 ? 1 << 19 : -(1 << 19))) / (1 << 20));
        }
    }
}

KERNEL(resize_bilinear_s8, resize_bilinear(layer, S8))
KERNEL(resize_bilinear_f32, resize_bilinear(layer, F32))
