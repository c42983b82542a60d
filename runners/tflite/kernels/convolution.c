/* CONV_2D, DEPTHWISE_CONV_2D and TRANSPOSE_CONV. */
#include "sums.h"
#include "window.h"

typedef struct {
    span rows, columns;
    int32_t start; /* Of the input's first pixel under it. */
} window;

INLINE window window_at(const tflite_layer *layer, int32_t n, int32_t y, int32_t x) {
    const tflite_conv_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0];
    const int32_t *filter = layer->inputs[1]->shape;
    const span rows =
        inside(y * p->stride.h - p->padding.h, filter[H], p->dilation.h, input->shape[H]);
    const span columns =
        inside(x * p->stride.w - p->padding.w, filter[W], p->dilation.w, input->shape[W]);
    return (window){rows, columns, pixel(input, n, rows.start, columns.start)};
}

/* Not inlined, so that on a core with few registers its loop has them all. */
static __attribute__((noinline)) int32_t dot_s8(const int8_t *x, const int8_t *w, int32_t count,
                                                int32_t offset) {
    int32_t total = 0;
    while (count-- > 0)
        total = wrapping_add(total, (x[count] + offset) * w[count]);
    return total;
}

INLINE void dot(int dtype, sum *total, const tflite_tensor *input, int32_t from,
                const tflite_tensor *filter, int32_t tap, int32_t count, int32_t offset) {
    const vector x = vector_at(dtype, input, from, 0);
    const vector w = vector_at(weights_for(dtype), filter, tap, 0);
    if (dtype == S8)
        total->s8 = wrapping_add(total->s8, dot_s8(x.data, w.data, count, offset));
    else
        add_products(total, x, w, count);
}

INLINE void conv_2d(const tflite_layer *layer, int dtype) {
    const tflite_conv_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *filter = layer->inputs[1];
    const tflite_tensor *output = layer->outputs[0];
    const int32_t depth = filter->shape[C], channels = output->shape[C];
    const int32_t group_size = channels / (input->shape[C] / depth);
    const int32_t column_step = p->dilation.w * input->shape[C];
    const int32_t row_step = p->dilation.h * input->shape[W] * input->shape[C];
    int32_t written = 0;
    FOR_EACH_PIXEL(output, n, y, x) {
        const window at = window_at(layer, n, y, x);
        const int32_t width = at.columns.end - at.columns.first;
        /* With no dilation and no groups, a row of taps is one run. */
        const int32_t runs = column_step == depth ? 1 : width;
        const int32_t run_size = column_step == depth ? width * depth : depth;
        for (int32_t c = 0, group = at.start, left = group_size; c < channels; c++) {
            sum total = {0, 0, 0};
            for (int32_t row = at.rows.first, from = group; row < at.rows.end; row++) {
                const int32_t tap = pixel(filter, c, row, at.columns.first);
                for (int32_t i = 0; i < runs; i++)
                    dot(dtype, &total, input, from + i * column_step, filter, tap + i * depth,
                        run_size, p->quant.input_offset);
                from += row_step;
            }
            store_sum(dtype, output->data, written++, total, layer->inputs[2], c, &p->quant);
            if (--left == 0)
                group += depth, left = group_size;
        }
    }
}

INLINE void depthwise_conv_2d(const tflite_layer *layer, int dtype) {
    const tflite_conv_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *filter = layer->inputs[1];
    const tflite_tensor *output = layer->outputs[0];
    const int32_t channels = output->shape[C], column_step = p->dilation.w * input->shape[C];
    const int32_t row_step = p->dilation.h * input->shape[W] * input->shape[C];
    const int32_t filter_row = filter->shape[W] * channels, offset = p->quant.input_offset;
    int32_t written = 0;
    FOR_EACH_PIXEL(output, n, y, x) {
        const window at = window_at(layer, n, y, x);
        const int32_t first_tap = pixel(filter, 0, at.rows.first, at.columns.first);
        for (int32_t c = 0, start = at.start, left = p->depth_multiplier; c < channels; c++) {
            sum total = {0, 0, 0};
            for (int32_t i = 0; i < at.rows.end - at.rows.first; i++) {
                const vector row = vector_at(dtype, input, start + i * row_step, offset);
                const vector taps =
                    vector_at(weights_for(dtype), filter, first_tap + c + i * filter_row, 0);
                add_products(&total, strided(row, column_step), strided(taps, channels),
                             at.columns.end - at.columns.first);
            }
            store_sum(dtype, output->data, written++, total, layer->inputs[2], c, &p->quant);
            if (--left == 0)
                start++, left = p->depth_multiplier;
        }
    }
}

/* Each output gathers the inputs that reach it, so there are no partial sums to keep. */
INLINE void transpose_conv(const tflite_layer *layer, int dtype) {
    const tflite_conv_params *p = layer->params;
    const tflite_tensor *filter = layer->inputs[1], *input = layer->inputs[2];
    const tflite_tensor *output = layer->outputs[0];
    int32_t written = 0;
    FOR_EACH_PIXEL(output, n, y, x) {
        const tflite_tile reach = {x + p->padding.w, y + p->padding.h};
        const tflite_tile last = {clamp(reach.w / p->stride.w, 0, input->shape[W] - 1),
                                  clamp(reach.h / p->stride.h, 0, input->shape[H] - 1)};
        for (int32_t c = 0; c < output->shape[C]; c++) {
            sum total = {0, 0, 0};
            for (int32_t row = last.h, tap_y = reach.h - row * p->stride.h;
                 row >= 0 && tap_y < filter->shape[H]; row--, tap_y += p->stride.h)
                for (int32_t column = last.w, tap_x = reach.w - column * p->stride.w;
                     column >= 0 && tap_x < filter->shape[W]; column--, tap_x += p->stride.w)
                    dot(dtype, &total, input, pixel(input, n, row, column), filter,
                        pixel(filter, c, tap_y, tap_x), input->shape[C], p->quant.input_offset);
            store_sum(dtype, output->data, written++, total, layer->inputs[3], c, &p->quant);
        }
    }
}

KERNELS(conv_2d, conv_2d(layer, dtype))
KERNELS(depthwise_conv_2d, depthwise_conv_2d(layer, dtype))
KERNELS(transpose_conv, transpose_conv(layer, dtype))
