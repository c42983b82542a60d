/* An int8 convolution that gathers each window into scratch memory first, as im2col does. */
#include "tflite_kernel.h"

static int32_t requantised(int32_t sum, int32_t multiplier, int32_t shift) {
    const int right = shift < 0 ? -shift : 0;
    const int64_t high = ((int64_t)sum * (1 << (shift + right)) * multiplier + (1 << 30)) >> 31;
    const int64_t half = (INT64_C(1) << right) / 2;
    return (int32_t)(high < 0 ? -((half - high) >> right) : (high + half) >> right);
}

static void gather(const tflite_layer *layer, int32_t image, int32_t y, int32_t x) {
    const tflite_conv_params *p = layer->params;
    const int32_t *in = layer->inputs[0]->shape, *filter = layer->inputs[1]->shape;
    const int8_t *input = layer->inputs[0]->data;
    int16_t *column = layer->scratch;
    for (int32_t i = 0; i < filter[1]; i++)
        for (int32_t j = 0; j < filter[2]; j++) {
            const int32_t row = y * p->stride.h - p->padding.h + i * p->dilation.h;
            const int32_t at = x * p->stride.w - p->padding.w + j * p->dilation.w;
            const bool is_inside = row >= 0 && row < in[1] && at >= 0 && at < in[2];
            const int32_t pixel = ((image * in[1] + row) * in[2] + at) * in[3];
            for (int32_t c = 0; c < in[3]; c++)
                *column++ = is_inside ? input[pixel + c] + p->quant.input_offset : 0;
        }
}

static int8_t filtered(const tflite_layer *layer, int32_t channel, int32_t taps) {
    const tflite_quant *q = &((const tflite_conv_params *)layer->params)->quant;
    const int8_t *weights = (const int8_t *)layer->inputs[1]->data + channel * taps;
    const int16_t *column = layer->scratch;
    int32_t sum = layer->inputs[2] ? ((const int32_t *)layer->inputs[2]->data)[channel] : 0;
    for (int32_t i = 0; i < taps; i++)
        sum += column[i] * weights[i];
    sum = requantised(sum, q->multiplier[channel], q->shift[channel]) + q->output_offset;
    return sum < q->activation.min   ? q->activation.min
           : sum > q->activation.max ? q->activation.max
                                     : sum;
}

int conv_by_columns(const tflite_layer *layer) {
    const int32_t *out = layer->outputs[0]->shape, taps = layer->inputs[1]->count / out[3];
    if (taps * sizeof(int16_t) > layer->scratch_size)
        return crossproof_fail("a window of %ld taps needs more `scratch`", (long)taps);
    int8_t *output = layer->outputs[0]->data;
    for (int32_t image = 0; image < out[0]; image++)
        for (int32_t y = 0; y < out[1]; y++)
            for (int32_t x = 0; x < out[2]; x++) {
                gather(layer, image, y, x);
                for (int32_t channel = 0; channel < out[3]; channel++)
                    *output++ = filtered(layer, channel, taps);
            }
    return 0;
}
