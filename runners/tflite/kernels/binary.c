/* Operators on two tensors, element by element, with broadcasting. */
#include "fixed_point.h"
#include "walk.h"

typedef enum { ADD, SUB, MUL, DIV, PRELU, MAXIMUM, MINIMUM, SQUARED_DIFFERENCE } operation;

INLINE float combined_f32(operation what, float a, float b, const tflite_activation *bounds) {
    switch (what) {
    case PRELU:
        return a >= 0 ? a : a * b;
    case MAXIMUM:
        return a > b ? a : b;
    case MINIMUM:
        return a < b ? a : b;
    case SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    default:
        return activate_f32(what == ADD   ? a + b
                            : what == SUB ? a - b
                            : what == MUL ? a * b
                                          : a / b,
                            bounds);
    }
}

/* In the output's steps, before its offset. */
INLINE int32_t combined(operation what, int32_t a, int32_t b, const tflite_binary_params *p) {
    if (what == MUL)
        return rescaled(wrapping_mul(a, b), p->output);
    if (what == PRELU)
        return a >= 0 ? rescaled(a, p->input1) : rescaled(a * b, p->input2);
    a = rescaled(wrapping_mul(a, 1 << p->left_shift), p->input1);
    b = rescaled(wrapping_mul(b, 1 << p->left_shift), p->input2);
    const int32_t result = wrapping_add(a, what == ADD ? b : -b);
    return rescaled(what == SQUARED_DIFFERENCE ? wrapping_mul(result, result) : result, p->output);
}

INLINE int32_t output_for(int dtype, operation what, int32_t a, int32_t b,
                          const tflite_binary_params *p) {
    if (what == MAXIMUM || what == MINIMUM)
        return (a > b) == (what == MAXIMUM) ? a : b;
    if (dtype == S32)
        return wrapping_add(a, b);
    const int32_t result = combined(what, a + p->input1_offset, b + p->input2_offset, p);
    return activate(wrapping_add(result, p->output_offset), &p->activation);
}

INLINE void binary(const tflite_layer *layer, int dtype, operation what) {
    const tflite_binary_params *p = layer->params;
    const void *a = layer->inputs[0]->data, *b = layer->inputs[1]->data;
    void *output = layer->outputs[0]->data;
    int32_t written = 0;
    cursor at = {0};
    do {
        if (dtype == F32)
            store_f32(
                output, written++,
                combined_f32(what, load_f32(a, at.first), load_f32(b, at.second), &p->activation));
        else /* PRELU's slopes are int8 beside int16 too. */
            store(dtype, output, written++,
                  output_for(dtype, what, load(dtype, a, at.first),
                             load(what == PRELU ? S8 : dtype, b, at.second), p));
    } while (advance(&p->walk, &at));
}

KERNELS(add, binary(layer, dtype, ADD))
KERNEL(add_s32, binary(layer, S32, ADD))
KERNELS(sub, binary(layer, dtype, SUB))
KERNELS(mul, binary(layer, dtype, MUL))
KERNEL(div_f32, binary(layer, F32, DIV))
KERNELS(prelu, binary(layer, dtype, PRELU))
KERNELS(maximum, binary(layer, dtype, MAXIMUM))
KERNELS(minimum, binary(layer, dtype, MINIMUM))
KERNELS(squared_difference, binary(layer, dtype, SQUARED_DIFFERENCE))
