#include <stddef.h>
#include <stdint.h>

void scale(const int16_t *x, int32_t *y, size_t n, int gain) {
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] * gain;
}
