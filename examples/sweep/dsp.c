/* Two kernels as a library would have them: lengths by value, and a status or a result returned. */
#include <stddef.h>
#include <stdint.h>

typedef enum { DSP_OK = 0, DSP_BAD_GAIN = -1 } dsp_status;

/* Four samples at a time, and then the rest. */
dsp_status scale(const int16_t *x, int32_t *y, size_t n, int gain) {
    if (gain < -32768 || gain > 32767)
        return DSP_BAD_GAIN;
    size_t i = 0;
    for (; i + 4 <= n; i += 4) {
        y[i] = x[i] * gain;
        y[i + 1] = x[i + 1] * gain;
        y[i + 2] = x[i + 2] * gain;
        y[i + 3] = x[i + 3] * gain;
    }
    for (; i < n; i++)
        y[i] = x[i] * gain;
    return DSP_OK;
}

int64_t dot(const int16_t *a, const int16_t *b, uint32_t length) {
    int64_t sum = 0;
    while (length--)
        sum += *a++ * *b++;
    return sum;
}
