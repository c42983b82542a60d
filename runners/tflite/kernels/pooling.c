/* AVERAGE_POOL_2D and MAX_POOL_2D. Padding counts for neither. */
#include <float.h>

#include "window.h"

typedef struct {
    int32_t start, rows, columns, row_step, column_step;
} patch;

#define FOR_EACH_IN(patch, index)                                                                  \
    for (int32_t row = 0; row < (patch).rows; row++)                                               \
        for (int32_t column = 0, index = (patch).start + row * (patch).row_step;                   \
             column < (patch).columns; column++, index += (patch).column_step)

INLINE int32_t pooled(int dtype, bool is_max, const void *data, patch part) {
    int32_t result = is_max ? lowest(dtype) : 0;
    FOR_EACH_IN(part, index) {
        const int32_t value = load(dtype, data, index);
        result = !is_max ? wrapping_add(result, value) : value > result ? value : result;
    }
    const int32_t count = part.rows * part.columns;
    return is_max ? result : wrapping_add(result, result > 0 ? count / 2 : -count / 2) / count;
}

INLINE float pooled_f32(bool is_max, const void *data, patch part) {
    float result = is_max ? -FLT_MAX : 0;
    FOR_EACH_IN(part, index) {
        const float value = load_f32(data, index);
        result = !is_max ? result + value : value > result ? value : result;
    }
    return is_max ? result : result / (float)(part.rows * part.columns);
}

INLINE void pool(const tflite_layer *layer, int dtype, bool is_max) {
    const tflite_pool_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *output = layer->outputs[0];
    const int32_t *shape = input->shape;
    int32_t written = 0;
    FOR_EACH_PIXEL(output, n, y, x) {
        const span rows = inside(y * p->stride.h - p->padding.h, p->filter.h, 1, shape[H]);
        const span columns = inside(x * p->stride.w - p->padding.w, p->filter.w, 1, shape[W]);
        patch part = {pixel(input, n, rows.start, columns.start), rows.end - rows.first,
                      columns.end - columns.first, shape[W] * shape[C], shape[C]};
        for (int32_t c = 0; c < shape[C]; c++, part.start++)
            if (dtype == F32)
                store_f32(output->data, written++,
                          activate_f32(pooled_f32(is_max, input->data, part), &p->activation));
            else
                store(dtype, output->data, written++,
                      activate(pooled(dtype, is_max, input->data, part), &p->activation));
    }
}

KERNELS(average_pool_2d, pool(layer, dtype, false))
KERNELS(max_pool_2d, pool(layer, dtype, true))
