/* Debian's libgcc for the LX106 leaves out the arithmetic that the ESP8266 has in ROM. This folder
 * supplies it. No file here may use the operation that it defines. */
#ifndef CROSSPROOF_SOFT_MATH_H
#define CROSSPROOF_SOFT_MATH_H

#include <stdbool.h>
#include <stdint.h>

#define ROUTINE __attribute__((weak)) /* A program, or a fuller libgcc, may have its own. */
#define HOT __attribute__((hot)) /* See image.ld. */
#define INLINE static inline __attribute__((always_inline))

/* The core's multiplier gives only the low 32 bits. */
INLINE uint64_t multiply_32_by_32(uint32_t a, uint32_t b) {
    uint32_t a_low = a & 0xffff, a_high = a >> 16, b_low = b & 0xffff, b_high = b >> 16;
    uint32_t first = a_high * b_low + (a_low * b_low >> 16);
    uint32_t second = a_low * b_high + (first & 0xffff);
    uint32_t high = a_high * b_high + (first >> 16) + (second >> 16);
    return (uint64_t)high << 32 | (uint32_t)(a * b);
}

#endif
