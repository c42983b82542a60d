/* The ReLU family, ABS and HARD_SWISH. */
#include <math.h>
#include <stdlib.h>

#include "fixed_point.h"
#include "map.h"

#define LINEAR ((const tflite_linear_params *)layer->params)

static int32_t rectified(int32_t x, const tflite_linear_params *p) {
    const tflite_rescale slope = x >= 0 ? p->positive : p->negative;
    /* Ties round up, so it matters that the sign goes on last. */
    const int32_t result = slope.multiplier < 0
                               ? -tflite_requantized(x, -slope.multiplier, slope.shift)
                               : rescaled(x, slope);
    return activate(wrapping_add(result, p->output_offset), &p->activation);
}

/* tflite_high_mul for 16 bits, where `b` is positive. */
static int32_t high_mul_16(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }

static int32_t hard_swish(int32_t x, const tflite_hard_swish_params *p) {
    x = (x + p->input_offset) * 128;
    /* x / 3 in Q0.15, saturated. Only the last doubling comes after the product. */
    int32_t gate;
    if (p->gate.shift > 0) {
        gate = saturate(S16, x * (1 << clamp(p->gate.shift - 1, 0, 15)));
        gate = saturate(S16, 2 * high_mul_16(gate, p->gate.multiplier));
    } else {
        gate = tflite_rounding_shift(high_mul_16(x, p->gate.multiplier), -p->gate.shift);
    }
    const int32_t gated = ((gate + 32768) >> 1) * high_mul_16(x, p->output.multiplier) / 32768;
    return saturate(S8, tflite_rounding_shift(gated, -p->output.shift) + p->output_offset);
}

MAP(rectify_s8, int8_t, rectified(x + LINEAR->input_offset, LINEAR))
MAP(rectify_s16, int16_t, rectified(x + LINEAR->input_offset, LINEAR))
MAP(rectify_f32, float, x > 0 ? x : x * LINEAR->alpha)
MAP(abs_s8, int8_t, rectified(abs(x + LINEAR->input_offset), LINEAR))
MAP(abs_s16, int16_t, rectified(abs(x + LINEAR->input_offset), LINEAR))
MAP(clamp_s8, int8_t, activate(x, &LINEAR->activation))
MAP(clamp_s16, int16_t, activate(x, &LINEAR->activation))
MAP(clamp_f32, float, activate_f32(x, &LINEAR->activation))
MAP(elu_f32, float, x < 0 ? expm1f(x) : x)
MAP(lookup_s8, int8_t, ((const tflite_lookup_params *)layer->params)->table[x + 128])
MAP(hard_swish_s8, int8_t, hard_swish(x, layer->params))
MAP(hard_swish_f32, float, (x < -3 ? 0 : x > 3 ? 6 : x + 3) * x / 6)
