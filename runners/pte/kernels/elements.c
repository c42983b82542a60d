#include <math.h>

#include "../schema.h"
#include "kernels.h"

int64_t pte_get_int(const pte_tensor *view, const void *at) {
    switch (view->dtype) {
    case CROSSPROOF_BOOL: return *(const uint8_t *)at != 0;
    case CROSSPROOF_UINT8: return *(const uint8_t *)at;
    case CROSSPROOF_INT8: return *(const int8_t *)at;
    case CROSSPROOF_UINT16: return *(const uint16_t *)at;
    case CROSSPROOF_INT16: return *(const int16_t *)at;
    case CROSSPROOF_INT32: return *(const int32_t *)at;
    case CROSSPROOF_INT64: return *(const int64_t *)at;
    default: pte_refuse_dtype(view->dtype);
    }
}

void pte_set_int(const pte_tensor *view, void *at, int64_t value) {
    switch (view->dtype) {
    case CROSSPROOF_BOOL: *(uint8_t *)at = value != 0; break;
    case CROSSPROOF_UINT8:
    case CROSSPROOF_INT8: *(uint8_t *)at = (uint8_t)value; break;
    case CROSSPROOF_UINT16:
    case CROSSPROOF_INT16: *(uint16_t *)at = (uint16_t)value; break;
    case CROSSPROOF_INT32: *(uint32_t *)at = (uint32_t)value; break;
    case CROSSPROOF_INT64: *(int64_t *)at = value; break;
    default: pte_refuse_dtype(view->dtype);
    }
}

/* The exporter stores scalars and scales as float64, so those are read, though never computed. */
float pte_get_float(const pte_tensor *view, const void *at) {
    if (pte_is_float(view))
        return *(const float *)at;
    if (view->dtype == CROSSPROOF_FLOAT64)
        return (float)*(const double *)at;
    return pte_int_to_float(pte_get_int(view, at));
}

/* On a Cortex-M0 a plain cast to int64_t would link all of double arithmetic. */
static int64_t truncate_to_int(float value) {
    pte_require(value >= -0x1p63f && value < 0x1p63f,
                "NaN or a huge float is cast to an integer, which has no defined result");
    int64_t scale = 1;
    for (; fabsf(value) >= 0x1p31f; scale *= 2)
        value *= 0.5f;
    return (int32_t)value * scale;
}

void pte_set_float(const pte_tensor *view, void *at, float value) {
    if (pte_is_float(view)) {
        *(float *)at = value;
        return;
    }
    const int64_t whole = view->dtype == CROSSPROOF_BOOL ? value != 0 : truncate_to_int(value);
    pte_set_int(view, at, whole);
    pte_undefined_if(pte_get_int(view, at) != whole,
                     "a float is cast to an integer that cannot hold it");
}

pte_tensor pte_operand(pte_call *call, int argument, pte_scalar *storage) {
    pte_tensor operand = {storage, CROSSPROOF_INT64, 0, 1, {0}, {0}};
    uint32_t tag = pte_tag(call, argument);
    if (tag == VALUE_TENSOR) {
        operand = pte_input(call, argument);
        if (operand.dtype == CROSSPROOF_FLOAT64)
            pte_refuse_dtype(operand.dtype);
    } else if (tag == VALUE_DOUBLE) {
        operand.dtype = CROSSPROOF_FLOAT32;
        storage->real = pte_float(call, argument);
    } else {
        storage->integer = pte_int(call, argument);
    }
    return operand;
}

void pte_fill(const pte_tensor *view, pte_call *call, int argument) {
    pte_scalar storage;
    pte_tensor value = pte_operand(call, argument, &storage);
    pte_broadcast(&value, view);
    pte_convert(view, &value);
}

void pte_check_dtype_argument(pte_call *call, int argument, const pte_tensor *tensor) {
    if (!pte_is_none(call, argument))
        pte_require_dtype(tensor, pte_dtype_from_file(pte_int(call, argument)));
}
