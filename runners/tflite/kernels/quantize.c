/* QUANTIZE and DEQUANTIZE. */
#include <math.h>

#include "fixed_point.h"

int tflite_quantize_f32(const tflite_layer *layer) {
    const tflite_tensor *output = layer->outputs[0];
    for (int32_t i = 0; i < output->count; i++) {
        const float steps = roundf(load_f32(layer->inputs[0]->data, i) / output->scale);
        /* C does not define the conversion of a NaN, or of a float out of range. */
        const int32_t whole = steps > 0x1p30f    ? 1 << 30
                              : steps > -0x1p30f ? (int32_t)steps
                                                 : -(1 << 30);
        store(output->dtype, output->data, i, saturate(output->dtype, whole + output->zero_point));
    }
    return 0;
}

int tflite_requantize(const tflite_layer *layer) {
    const tflite_linear_params *p = layer->params;
    const tflite_tensor *input = layer->inputs[0], *output = layer->outputs[0];
    for (int32_t i = 0; i < output->count; i++) {
        const int32_t x = wrapping_add(load(input->dtype, input->data, i), p->input_offset);
        store(output->dtype, output->data, i,
              activate(wrapping_add(rescaled(x, p->positive), p->output_offset), &p->activation));
    }
    return 0;
}

/* TFLite Micro's product is a double, which is exact, so rounding it gives this very float. */
int tflite_dequantize(const tflite_layer *layer) {
    const tflite_tensor *input = layer->inputs[0];
    for (int32_t i = 0; i < input->count; i++) {
        const int32_t steps = load(input->dtype, input->data, i) - input->zero_point;
        store_f32(layer->outputs[0]->data, i, input->scale * (float)steps);
    }
    return 0;
}
