/* IEEE 754 arithmetic on bit patterns, rounding to nearest even, for one format.
 *
 * The including file defines `real` and `word` (a float type and the unsigned type of its size),
 * FRACTION_BITS, leading_zeros(word), and multiply_high(word, word): the upper half of a product,
 * with its lowest bit set if anything was dropped.
 */
enum {
    WIDTH = 8 * sizeof(word),
    MAX_EXPONENT = (1 << (WIDTH - 1 - FRACTION_BITS)) - 1,
    BIAS = MAX_EXPONENT / 2,
    /* A working significand has its leading one here, with room for a carry above it. */
    POINT = WIDTH - 2,
    SPARE_BITS = POINT - FRACTION_BITS
};

#define ONE ((word)1)
#define SIGN (ONE << (WIDTH - 1))
#define INFINITE ((word)MAX_EXPONENT << FRACTION_BITS)
#define QUIET (ONE << (FRACTION_BITS - 1))
#define DEFAULT_NAN (INFINITE | QUIET)

/* significand * 2^(exponent - BIAS - POINT) */
typedef struct {
    word significand;
    int exponent;
} unpacked;

typedef union {
    real value;
    word bits;
} real_or_bits;

INLINE word bits_of(real value) { return (real_or_bits){.value = value}.bits; }

INLINE real real_of(word bits) { return (real_or_bits){.bits = bits}.value; }

INLINE bool is_nan(word x) { return (x & ~SIGN) > INFINITE; }

INLINE int exponent_of(word x) { return (int)(x >> FRACTION_BITS) & MAX_EXPONENT; }

INLINE bool is_zero(word x) { return x << 1 == 0; }

INLINE bool is_normal(int exponent) { return (unsigned)exponent - 1 < MAX_EXPONENT - 1; }

/* Zero, infinity or NaN. */
INLINE bool is_special(word x) { return (x & ~SIGN) - 1 >= INFINITE - 1; }

INLINE word first_nan(word a, word b) { return (is_nan(a) ? a : b) | QUIET; }

/* Whatever falls off the end sets the lowest bit, so that rounding still sees it. */
INLINE word shift_right_sticky(word x, int count) {
    if (count >= WIDTH)
        return x != 0;
    word kept = x >> count;
    return kept | (kept << count != x);
}

/* For a significand that is not zero. */
INLINE unpacked normalise(word significand, int exponent) {
    int zeros = leading_zeros(significand);
    significand <<= zeros;
    return (unpacked){significand >> 1 | (significand & 1), exponent + 1 - zeros};
}

/* For a value that is not special. */
INLINE unpacked unpack(word x) {
    word fraction = x << (SPARE_BITS + 2) >> 2;
    if (exponent_of(x) == 0)
        return normalise(fraction, 1);
    return (unpacked){ONE << POINT | fraction, exponent_of(x)};
}

INLINE word round_and_pack(word sign, word significand, int exponent) {
    unpacked x = normalise(significand, exponent);
    if (!is_normal(x.exponent)) {
        if (x.exponent > 0)
            return sign | INFINITE;
        x = (unpacked){shift_right_sticky(x.significand, 1 - x.exponent), 1};
    }
    word is_odd = x.significand >> SPARE_BITS & 1;
    word rounded = (x.significand + (ONE << (SPARE_BITS - 1)) - 1 + is_odd) >> SPARE_BITS;
    /* Adding lets the leading one, and any carry from rounding, raise the exponent. */
    return sign | (((word)(x.exponent - 1) << FRACTION_BITS) + rounded);
}

INLINE word add(word a, word b) {
    if (a << 1 < b << 1) {
        word larger = b;
        b = a;
        a = larger;
    }
    if (exponent_of(a) == MAX_EXPONENT)
        return is_nan(a) ? a | QUIET : (a ^ b) == SIGN ? DEFAULT_NAN : a;
    if (is_zero(b))
        return is_zero(a) ? a & b : a;
    unpacked x = unpack(a), y = unpack(b);
    word addend = shift_right_sticky(y.significand, x.exponent - y.exponent);
    word sum = (a ^ b) & SIGN ? x.significand - addend : x.significand + addend;
    return sum ? round_and_pack(a & SIGN, sum, x.exponent) : 0;
}

INLINE word negate_number(word x) { return is_nan(x) ? x : x ^ SIGN; }

INLINE word multiply(word a, word b) {
    word sign = (a ^ b) & SIGN;
    int first = exponent_of(a), second = exponent_of(b);
    if ((first > second ? first : second) == MAX_EXPONENT) {
        if (is_nan(a) || is_nan(b))
            return first_nan(a, b);
        return is_zero(a) || is_zero(b) ? DEFAULT_NAN : sign | INFINITE;
    }
    if (is_zero(a) || is_zero(b))
        return sign;
    unpacked x = unpack(a), y = unpack(b);
    word product = multiply_high(x.significand, y.significand << 1);
    return round_and_pack(sign, product, x.exponent + y.exponent - BIAS + 1);
}

INLINE word divide(word a, word b) {
    word sign = (a ^ b) & SIGN;
    if (is_special(a) || is_special(b)) {
        if (is_nan(a) || is_nan(b))
            return first_nan(a, b);
        if ((a & ~SIGN) == (b & ~SIGN))
            return DEFAULT_NAN;
        return (a & ~SIGN) == INFINITE || is_zero(b) ? sign | INFINITE : sign;
    }
    /* The first bit may be zero, and one more than the result has decides the rounding. */
    enum { QUOTIENT_BITS = FRACTION_BITS + 3 };
    unpacked x = unpack(a), y = unpack(b);
    word quotient = 0, rest = x.significand;
    for (int i = 0; i < QUOTIENT_BITS; i++, rest <<= 1) {
        quotient <<= 1;
        if (rest >= y.significand) {
            rest -= y.significand;
            quotient |= 1;
        }
    }
    quotient = quotient << (POINT + 1 - QUOTIENT_BITS) | (rest != 0);
    return round_and_pack(sign, quotient, x.exponent - y.exponent + BIAS);
}

INLINE word from_unsigned(uint32_t value) {
    return value ? round_and_pack(0, value, BIAS + POINT) : 0;
}

INLINE word from_signed(int32_t value) {
    return value < 0 ? SIGN | from_unsigned(-(uint32_t)value) : from_unsigned((uint32_t)value);
}

/* C leaves a value that is out of range undefined. Here it saturates. */
INLINE uint32_t truncated_magnitude(word x, uint32_t limit) {
    int power = exponent_of(x) - BIAS;
    if (power < 0)
        return 0;
    if (power > 31)
        return limit;
    uint32_t magnitude = (uint32_t)(unpack(x).significand << 1 >> (WIDTH - 1 - power));
    return magnitude < limit ? magnitude : limit;
}

INLINE uint32_t to_unsigned(word x) { return x & SIGN ? 0 : truncated_magnitude(x, UINT32_MAX); }

INLINE int32_t to_signed(word x) {
    return (int32_t)(x & SIGN ? -truncated_magnitude(x, 0x80000000u)
                              : truncated_magnitude(x, INT32_MAX));
}
