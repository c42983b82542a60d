#include "fixed_point.h"

int32_t tflite_high_mul(int32_t a, int32_t b) {
    if (a == INT32_MIN && b == INT32_MIN)
        return INT32_MAX;
    /* In halves, since the smallest cores have no 64-bit product. */
    const int32_t a_high = a >> 16, a_low = a & 0xffff, b_high = b >> 16, b_low = b & 0xffff;
    const int32_t one = a_high * b_low + (int32_t)((uint32_t)a_low * (uint32_t)b_low >> 16);
    const int32_t other = a_low * b_high + (one & 0x7fff);
    const uint32_t top = 2 * (uint32_t)(a_high * b_high) + (uint32_t)(one >> 15);
    return (int32_t)(top + (uint32_t)(((other >> 14) + 1) >> 1));
}

int32_t tflite_rounding_shift(int32_t value, int32_t bits) {
    if (bits > 31)
        return 0;
    const uint32_t mask = (1u << bits) - 1;
    return (value >> bits) + (((uint32_t)value & mask) > (mask >> 1) + (value < 0));
}

int32_t tflite_requantized(int32_t value, int32_t multiplier, int32_t shift) {
    if (shift > 0)
        return tflite_high_mul((int32_t)((uint32_t)value << shift), multiplier);
    return tflite_rounding_shift(tflite_high_mul(value, multiplier), -shift);
}

int32_t tflite_requantized_wide(int64_t value, int32_t multiplier, int32_t shift) {
    const uint32_t reduced =
        multiplier < 0x7fff0000 ? ((uint32_t)multiplier + 0x8000) >> 16 : 0x7fff;
    const int bits = 15 - (int)shift;
    return (int32_t)((int64_t)((uint64_t)value * reduced + (UINT64_C(1) << (bits - 1))) >> bits);
}

static int32_t saturating_shift_left(int32_t value, int bits) {
    const int32_t limit = INT32_MAX >> bits;
    return value > limit ? INT32_MAX : value < -limit ? INT32_MIN : value * (1 << bits);
}

/* Taylor's series about -1/8, for Q0.31 in [-1/4, 0). */
static int32_t exp_in_a_quarter(int32_t x) {
    const int32_t at_centre = 1895147668, third = 715827883, d = x + (1 << 28);
    const int32_t d2 = tflite_high_mul(d, d), d3 = tflite_high_mul(d2, d);
    const int32_t quarter_d4 = tflite_rounding_shift(tflite_high_mul(d2, d2), 2);
    const int32_t rest = tflite_rounding_shift(tflite_high_mul(quarter_d4 + d3, third) + d2, 1);
    return wrapping_add(at_centre, tflite_high_mul(at_centre, d + rest));
}

int32_t tflite_exp(int32_t x, int whole_bits) {
    /* The exponentials of -1/4, -1/2, -1 and so on. */
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    if (x == 0)
        return INT32_MAX;
    const int quarter_bit = 29 - whole_bits;
    const int32_t quarter = 1 << quarter_bit, part = (x & (quarter - 1)) - quarter;
    int32_t result = exp_in_a_quarter(saturating_shift_left(part, whole_bits));
    uint32_t quarters = ((uint32_t)part - (uint32_t)x) >> quarter_bit;
    for (int i = 0; quarters; i++, quarters >>= 1)
        if (quarters & 1)
            result = tflite_high_mul(result, factors[i]);
    return result;
}

/* 2 / (1 + x) in Q2.29: three steps of Newton's method, from 48/17 - 32/17 d. */
static int32_t two_over_one_plus(int32_t x) {
    const int32_t d = (x >> 1) + (1 << 30);
    int32_t estimate = 1515870810 + tflite_high_mul(d, -1010580540);
    for (int i = 0; i < 3; i++) {
        const int32_t shortfall = (1 << 29) - tflite_high_mul(d, estimate);
        estimate += saturating_shift_left(tflite_high_mul(estimate, shortfall), 2);
    }
    return estimate;
}

int32_t tflite_one_over_one_plus(int32_t x) {
    return saturating_shift_left(two_over_one_plus(x), 1);
}

int32_t tflite_one_minus_over_one_plus(int32_t x) {
    return saturating_shift_left(two_over_one_plus(x) - (1 << 29), 2);
}

/* The logistic of |x|, with entries 2^bits apart, and that many more bits than they have. */
static int32_t interpolated(int32_t x, const uint16_t *table, int bits, int32_t beyond) {
    const uint32_t size = x < 0 ? -(uint32_t)x : (uint32_t)x, index = size >> bits;
    if (index >= 255)
        return beyond << bits;
    const int32_t part = (int32_t)(size & ((1u << bits) - 1));
    return (table[index] << bits) + part * (table[index + 1] - table[index]);
}

int32_t tflite_logistic_by_table(int32_t x, const uint16_t *table) {
    const int32_t upper = interpolated(x, table, 9, 0xfffe);
    return (x >= 0 ? upper + 512 : (1 << 25) - upper + 511) >> 10;
}

/* By tanh x = 2 logistic 2x - 1. */
int32_t tflite_tanh_by_table(int32_t x, const uint16_t *table) {
    const int32_t size = interpolated(x, table, 8, 0xffff) - (1 << 23);
    return (x >= 0 ? size + 128 : 127 - size) >> 8;
}
