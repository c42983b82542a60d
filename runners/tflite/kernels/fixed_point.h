/* Fixed-point arithmetic that rounds as TFLite Micro does. Qm.n has n bits after the point. */
#ifndef TFLITE_FIXED_POINT_H
#define TFLITE_FIXED_POINT_H

#include "elements.h"

/* The high half of 2ab, with ties rounded up. */
int32_t tflite_high_mul(int32_t a, int32_t b);
/* To the right, with ties rounded away from zero. */
int32_t tflite_rounding_shift(int32_t value, int32_t bits);

/* The two above in turn, so it rounds twice. */
int32_t tflite_requantized(int32_t value, int32_t multiplier, int32_t shift);
/* Rounds once, and keeps 16 bits of the multiplier. */
int32_t tflite_requantized_wide(int64_t value, int32_t multiplier, int32_t shift);

INLINE int32_t rescaled(int32_t value, tflite_rescale by) {
    return tflite_requantized(value, by.multiplier, by.shift);
}

/* Results are in Q0.31. `x` is zero or less, with at most five whole bits. */
int32_t tflite_exp(int32_t x, int whole_bits);
/* `x` is in Q0.31, and not negative. */
int32_t tflite_one_over_one_plus(int32_t x);
int32_t tflite_one_minus_over_one_plus(int32_t x);

/* Results are in Q0.15. `x` is in 12,288ths, and `table` is as in tflite_sigmoid_params. */
int32_t tflite_logistic_by_table(int32_t x, const uint16_t *table);
int32_t tflite_tanh_by_table(int32_t x, const uint16_t *table);

#endif
