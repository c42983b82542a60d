/* Saturating addition, four elements at a time. Its tail has a planted bug. */
#include <stddef.h>
#include <stdint.h>

static int8_t saturate(int sum) { return (int8_t)(sum > 127 ? 127 : sum < -128 ? -128 : sum); }

void add(const int8_t *a, const int8_t *b, int8_t *sum, size_t n) {
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sum[i + lane] = saturate(a[i + lane] + b[i + lane]);
    if (n & 2) {
        sum[i] = saturate(a[i] + b[i]);
        sum[i + 1] = saturate(a[i + 1] + b[i + 1]);
        /* The bug: this lacks i += 2; */
    }
    if (n & 1)
        sum[i] = saturate(a[i] + b[i]);
}
