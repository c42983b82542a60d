/* What lets one body serve each element type. Called with a constant `dtype`, an INLINE function
 * compiles to that type's code alone. */
#ifndef TFLITE_ELEMENTS_H
#define TFLITE_ELEMENTS_H

#include "tflite_kernel.h"

#define INLINE static inline __attribute__((always_inline))

enum { S8 = CROSSPROOF_INT8, S16 = CROSSPROOF_INT16, S32 = CROSSPROOF_INT32 };
enum { U8 = CROSSPROOF_UINT8, F32 = CROSSPROOF_FLOAT32 };

#define KERNEL(name, call)                                                                         \
    int tflite_##name(const tflite_layer *layer) {                                                 \
        call;                                                                                      \
        return 0;                                                                                  \
    }

/* `call` may use `layer` and `dtype`. */
#define KERNEL_IN(type, name, call) KERNEL(name, const int dtype = type; call)
#define INTEGER_KERNELS(name, call) KERNEL_IN(S8, name##_s8, call) KERNEL_IN(S16, name##_s16, call)
#define KERNELS(name, call) INTEGER_KERNELS(name, call) KERNEL_IN(F32, name##_f32, call)

INLINE size_t size_of(int dtype) { return dtype == S8 || dtype == U8 ? 1 : dtype == S16 ? 2 : 4; }

INLINE int32_t lowest(int dtype) {
    return dtype == S8 ? INT8_MIN : dtype == U8 ? 0 : dtype == S16 ? INT16_MIN : INT32_MIN;
}

INLINE int32_t highest(int dtype) { return dtype == U8 ? UINT8_MAX : ~lowest(dtype); }

INLINE void *element(int dtype, const tflite_tensor *tensor, int32_t index) {
    return (char *)tensor->data + (size_t)index * size_of(dtype);
}

INLINE int32_t load(int dtype, const void *data, int32_t index) {
    switch (dtype) {
    case S8:
        return ((const int8_t *)data)[index];
    case U8:
        return ((const uint8_t *)data)[index];
    case S16:
        return ((const int16_t *)data)[index];
    default:
        return ((const int32_t *)data)[index];
    }
}

INLINE void store(int dtype, void *data, int32_t index, int32_t value) {
    if (size_of(dtype) == 1)
        ((uint8_t *)data)[index] = (uint8_t)value;
    else if (dtype == S16)
        ((int16_t *)data)[index] = (int16_t)value;
    else
        ((int32_t *)data)[index] = value;
}

INLINE float load_f32(const void *data, int32_t index) { return ((const float *)data)[index]; }

INLINE void store_f32(void *data, int32_t index, float value) { ((float *)data)[index] = value; }

INLINE int32_t clamp(int32_t value, int32_t min, int32_t max) {
    return value < min ? min : value > max ? max : value;
}

INLINE int32_t saturate(int dtype, int32_t value) {
    return clamp(value, lowest(dtype), highest(dtype));
}

INLINE int32_t activate(int32_t value, const tflite_activation *bounds) {
    return clamp(value, bounds->min, bounds->max);
}

INLINE float activate_f32(float value, const tflite_activation *bounds) {
    return value < bounds->min_f32   ? bounds->min_f32
           : value > bounds->max_f32 ? bounds->max_f32
                                     : value;
}

/* TFLite Micro lets a 32-bit sum overflow, and every CPU that it runs on wraps it. */
INLINE int32_t wrapping_add(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

INLINE int32_t wrapping_mul(int32_t a, int32_t b) { return (int32_t)((uint32_t)a * (uint32_t)b); }

#endif
