/* Single precision. */
#include "soft_math.h"

typedef float real;
typedef uint32_t word;
#define FRACTION_BITS 23

INLINE int leading_zeros(word x) { return __builtin_clz(x); }

INLINE word multiply_high(word a, word b) {
    uint64_t product = multiply_32_by_32(a, b);
    return (word)(product >> 32) | ((word)product != 0);
}

#include "ieee754.h"

HOT ROUTINE float __addsf3(float a, float b) { return real_of(add(bits_of(a), bits_of(b))); }

ROUTINE float __subsf3(float a, float b) { return __addsf3(a, real_of(negate_number(bits_of(b)))); }

HOT ROUTINE float __mulsf3(float a, float b) { return real_of(multiply(bits_of(a), bits_of(b))); }

ROUTINE float __floatsisf(int32_t value) { return real_of(from_signed(value)); }

ROUTINE float __floatunsisf(uint32_t value) { return real_of(from_unsigned(value)); }

ROUTINE uint32_t __fixunssfsi(float value) { return to_unsigned(bits_of(value)); }

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_MAX_EXPONENT = 0x7ff, DOUBLE_BIAS = 1023 };
#define DOUBLE_LEADING_ONE (UINT64_C(1) << DOUBLE_FRACTION_BITS)

typedef union {
    double value;
    uint64_t bits;
} double_or_bits;

ROUTINE double __extendsfdf2(float value) {
    word x = bits_of(value);
    uint64_t bits = (uint64_t)(x & SIGN) << 32;
    if (!is_special(x)) {
        unpacked parts = unpack(x);
        bits += (uint64_t)(parts.exponent - BIAS + DOUBLE_BIAS - 1) << DOUBLE_FRACTION_BITS;
        bits += (uint64_t)parts.significand << (DOUBLE_FRACTION_BITS - POINT);
    } else if (x & ~SIGN) {
        word payload = is_nan(x) ? (x | QUIET) & ~(SIGN | INFINITE) : 0;
        bits |= (uint64_t)DOUBLE_MAX_EXPONENT << DOUBLE_FRACTION_BITS;
        bits |= (uint64_t)payload << (DOUBLE_FRACTION_BITS - FRACTION_BITS);
    }
    return (double_or_bits){.bits = bits}.value;
}

ROUTINE float __truncdfsf2(double value) {
    enum { DROPPED_BITS = DOUBLE_FRACTION_BITS - POINT };
    uint64_t x = (double_or_bits){.value = value}.bits, fraction = x & (DOUBLE_LEADING_ONE - 1);
    word sign = (word)(x >> 32) & SIGN;
    int exponent = (int)(x >> DOUBLE_FRACTION_BITS) & DOUBLE_MAX_EXPONENT;
    if (exponent == 0)
        return real_of(sign);
    if (exponent == DOUBLE_MAX_EXPONENT && fraction)
        return real_of(sign | DEFAULT_NAN |
                       (word)(fraction >> (DOUBLE_FRACTION_BITS - FRACTION_BITS)));
    word significand = (word)((DOUBLE_LEADING_ONE | fraction) >> DROPPED_BITS) |
                       (((word)fraction & ((ONE << DROPPED_BITS) - 1)) != 0);
    return real_of(round_and_pack(sign, significand, exponent - DOUBLE_BIAS + BIAS));
}
