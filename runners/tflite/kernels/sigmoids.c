/* LOGISTIC and TANH. */
#include <math.h>

#include "fixed_point.h"
#include "map.h"

INLINE int32_t sigmoid_s8(int32_t x, const tflite_sigmoid_params *p, bool is_tanh) {
    x += p->input_offset;
    if (x <= -p->input_radius || x >= p->input_radius)
        return x <= -p->input_radius ? INT8_MIN : INT8_MAX;
    const int32_t scaled = rescaled(x, p->input); /* Q4.27, which as Q5.26 is doubled. */
    if (scaled == 0)
        return 0;
    const int32_t decay = tflite_exp(scaled < 0 ? scaled : -scaled, is_tanh ? 5 : 4);
    if (is_tanh) {
        const int32_t size = tflite_one_minus_over_one_plus(decay);
        return saturate(S8, tflite_rounding_shift(scaled < 0 ? -size : size, 24));
    }
    const int32_t upper = tflite_one_over_one_plus(decay);
    return saturate(S8, tflite_rounding_shift(scaled < 0 ? INT32_MAX - upper : upper, 23) - 128);
}

INLINE int32_t sigmoid_s16(int32_t x, const tflite_sigmoid_params *p, bool is_tanh) {
    const int32_t half = (int32_t)(1u << p->input.shift >> 1);
    x = wrapping_add(wrapping_mul(x, p->input.multiplier), half) >> p->input.shift;
    return is_tanh ? tflite_tanh_by_table(x, p->table) : tflite_logistic_by_table(x, p->table);
}

MAP(logistic_s8, int8_t, sigmoid_s8(x, layer->params, false))
MAP(logistic_s16, int16_t, sigmoid_s16(x, layer->params, false))
MAP(logistic_f32, float, 1 / (1 + expf(-x)))
MAP(tanh_s8, int8_t, sigmoid_s8(x, layer->params, true))
MAP(tanh_s16, int16_t, sigmoid_s16(x, layer->params, true))
MAP(tanh_f32, float, tanhf(x))
