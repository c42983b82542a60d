/* Broadcast arithmetic, comparisons and selection. A Scalar overload shares its Tensor kernel. */
#include <math.h>
#include <string.h>

#include "kernels.h"

typedef enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    MINIMUM,
    MAXIMUM,
    DIVIDE_TRUNCATING,
    DIVIDE_FLOORING,
    POWER,
    DIVIDE,
    BITWISE_AND,
    BITWISE_OR,
    /* The rest give a bool. */
    EQUAL,
    NOT_EQUAL,
    LESS,
    LESS_EQUAL,
    GREATER,
    GREATER_EQUAL,
    LOGICAL_AND,
    LOGICAL_OR
} operation;

/* floorf(a / b) is one too high where the quotient rounds up to a whole number. */
static float floor_divide(float a, float b) {
    if (b == 0)
        return a / b;
    float remainder = fmodf(a, b), quotient = rintf((a - remainder) / b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? quotient - 1 : quotient;
}

static float on_floats(operation op, float a, float b) {
    switch (op) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case MINIMUM: return a < b || a != a ? a : b;
    case MAXIMUM: return a > b || a != a ? a : b;
    case DIVIDE_TRUNCATING: return truncf(a / b);
    case DIVIDE_FLOORING: return floor_divide(a, b);
    case POWER: return powf(a, b);
    case DIVIDE: return a / b;
    case EQUAL: return a == b;
    case NOT_EQUAL: return a != b;
    case LESS: return a < b;
    case LESS_EQUAL: return a <= b;
    case GREATER: return a > b;
    case GREATER_EQUAL: return a >= b;
    case LOGICAL_AND: return a != 0 && b != 0;
    case LOGICAL_OR: return a != 0 || b != 0;
    default: pte_refuse_dtype(CROSSPROOF_FLOAT32);
    }
}

/* Unsigned, so that overflow wraps. */
static int64_t multiply(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

static int64_t divide(int64_t a, int64_t b, int flooring) {
    pte_require(b, "an integer is divided by zero");
    if (b == -1)
        return multiply(a, b);
    int64_t quotient = a / b;
    return quotient - (flooring && quotient * b != a && (a < 0) != (b < 0));
}

static int64_t power(int64_t base, int64_t exponent) {
    int64_t product = 1;
    pte_require(exponent >= 0, "an integer to a negative power is not implemented");
    pte_undefined_if(fabs(pow((double)base, (double)exponent)) >= 0x1p31,
                     "a power of an integer may overflow");
    for (; exponent; exponent >>= 1, base = multiply(base, base))
        if (exponent & 1)
            product = multiply(product, base);
    return product;
}

static int64_t on_ints(operation op, int64_t a, int64_t b) {
    switch (op) {
    case ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case SUBTRACT: return (int64_t)((uint64_t)a - (uint64_t)b);
    case MULTIPLY: return multiply(a, b);
    case MINIMUM: return a < b ? a : b;
    case MAXIMUM: return a > b ? a : b;
    case DIVIDE_TRUNCATING: return divide(a, b, 0);
    case DIVIDE_FLOORING: return divide(a, b, 1);
    case POWER: return power(a, b);
    case BITWISE_AND: return a & b;
    case BITWISE_OR: return a | b;
    case EQUAL: return a == b;
    case NOT_EQUAL: return a != b;
    case LESS: return a < b;
    case LESS_EQUAL: return a <= b;
    case GREATER: return a > b;
    case GREATER_EQUAL: return a >= b;
    case LOGICAL_AND: return a && b;
    case LOGICAL_OR: return a || b;
    default: pte_refuse_dtype(CROSSPROOF_INT64);
    }
}

static void combine(pte_call *call, operation op) {
    pte_scalar storage[2];
    pte_tensor in[] = {pte_operand(call, 0, storage), pte_operand(call, 1, storage + 1)};
    pte_tensor out = pte_result(call, 0);
    int as_float = pte_is_float(&in[0]) || pte_is_float(&in[1]) || op == DIVIDE;
    int has_alpha = op == ADD || op == SUBTRACT;
    float real_alpha = has_alpha && as_float ? pte_float(call, 2) : 1;
    int64_t integer_alpha = has_alpha && !as_float ? pte_int(call, 2) : 1;
    pte_broadcast_all(in, 2, &out);
    if (op >= EQUAL || as_float)
        pte_require_dtype(&out, op >= EQUAL ? CROSSPROOF_BOOL : CROSSPROOF_FLOAT32);
    PTE_EACH(index, &out) {
        const void *a = pte_at(&in[0], index), *b = pte_at(&in[1], index);
        if (as_float) {
            float scaled = pte_get_float(&in[1], b) * real_alpha;
            pte_set_float(&out, pte_at(&out, index),
                          on_floats(op, pte_get_float(&in[0], a), scaled));
        } else {
            int64_t scaled = multiply(pte_get_int(&in[1], b), integer_alpha);
            pte_set_int(&out, pte_at(&out, index), on_ints(op, pte_get_int(&in[0], a), scaled));
        }
    }
}

void pte_add(pte_call *call) { combine(call, ADD); }
void pte_sub(pte_call *call) { combine(call, SUBTRACT); }
void pte_mul(pte_call *call) { combine(call, MULTIPLY); }
void pte_div(pte_call *call) { combine(call, DIVIDE); }
void pte_pow(pte_call *call) { combine(call, POWER); }
void pte_minimum(pte_call *call) { combine(call, MINIMUM); }
void pte_maximum(pte_call *call) { combine(call, MAXIMUM); }
void pte_bitwise_and(pte_call *call) { combine(call, BITWISE_AND); }
void pte_bitwise_or(pte_call *call) { combine(call, BITWISE_OR); }
void pte_eq(pte_call *call) { combine(call, EQUAL); }
void pte_ne(pte_call *call) { combine(call, NOT_EQUAL); }
void pte_lt(pte_call *call) { combine(call, LESS); }
void pte_le(pte_call *call) { combine(call, LESS_EQUAL); }
void pte_gt(pte_call *call) { combine(call, GREATER); }
void pte_ge(pte_call *call) { combine(call, GREATER_EQUAL); }
void pte_logical_and(pte_call *call) { combine(call, LOGICAL_AND); }
void pte_logical_or(pte_call *call) { combine(call, LOGICAL_OR); }

void pte_div_with_mode(pte_call *call) {
    if (pte_is_none(call, 2))
        combine(call, DIVIDE);
    else if (!strcmp(pte_string(call, 2), "trunc"))
        combine(call, DIVIDE_TRUNCATING);
    else if (!strcmp(pte_string(call, 2), "floor"))
        combine(call, DIVIDE_FLOORING);
    else
        pte_refuse("this `rounding_mode` is not implemented");
}

void pte_where(pte_call *call) {
    pte_tensor in[] = {pte_input(call, 0), pte_input(call, 1), pte_input(call, 2)};
    pte_tensor out = pte_result(call, 0);
    pte_broadcast_all(in, 3, &out);
    PTE_EACH(index, &out) {
        const pte_tensor *chosen = &in[pte_get_int(&in[0], pte_at(&in[0], index)) ? 1 : 2];
        const void *value = pte_at(chosen, index);
        if (pte_is_float(&out))
            pte_set_float(&out, pte_at(&out, index), pte_get_float(chosen, value));
        else
            pte_set_int(&out, pte_at(&out, index), pte_get_int(chosen, value));
    }
}
