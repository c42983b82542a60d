/* Each scenario's result is compared with the host's. */
#include "scenario.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static uint32_t state = 1;

static uint32_t next_random(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static void mix(const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        result = (int32_t)((uint32_t)result * 31 + ((const uint8_t *)data)[i]);
}

#define MIX(expression)                                                                            \
    do {                                                                                           \
        __typeof__(expression) value = (expression);                                               \
        if (value == value)                                                                        \
            mix(&value, sizeof value);                                                             \
    } while (0)

SCENARIO(formats_numbers) {
    char text[80];
    volatile double x = -1234.5678;
    mix(text, snprintf(text, sizeof text, "%.3f %g %lld %zu", x, x * 1e30, -1ll << 40, strlen("a")));
    printf("printed %s", text);
}

SCENARIO(has_libm) {
    volatile float x = 0.75f;
    result = lrint(1e4 * (expf(x) + tanhf(x) + sqrtf(x) + log(x) + pow(x, 2.5) + erf(x)));
}

SCENARIO(has_errno_and_thread_locals) {
    static _Thread_local volatile int64_t preset = 5, zeroed;
    static volatile int32_t neighbour;
    errno = 0;
    strtol("99999999999999999999999", NULL, 10);
    zeroed += 2;
    result = (errno == ERANGE) + 10 * preset + 100 * zeroed + 1000 * neighbour;
}

SCENARIO(has_files) {
    char text[4] = "";
    FILE *file = fopen("scratch.txt", "w");
    fputs("abcdef", file);
    fclose(file);
    file = fopen("scratch.txt", "r");
    fseek(file, -3, SEEK_END);
    mix(text, fread(text, 1, 4, file));
    fclose(file);
    result += !fopen("missing.txt", "r") && errno == ENOENT;
}

SCENARIO(keeps_allocations_apart) {
    struct { uint8_t *data; size_t size; } blocks[32] = {0};
    for (int turn = 0; turn < 3000; turn++) {
        uint32_t i = next_random() % 32, size = 1 + next_random() % 300, how = next_random() % 4;
        size_t alignment = how == 2 ? 64 : 8;
        mix(blocks[i].data, blocks[i].size);
        if (how == 3) {
            blocks[i].data = realloc(blocks[i].data, size);
            mix(blocks[i].data, size < blocks[i].size ? size : blocks[i].size);
        } else {
            free(blocks[i].data);
            blocks[i].data = how == 2 ? aligned_alloc(64, size) : how ? calloc(size, 1) : malloc(size);
            mix(blocks[i].data, how == 1 ? size : 0);
        }
        result += (uintptr_t)blocks[i].data % alignment;
        memset(blocks[i].data, turn, blocks[i].size = size);
    }
    for (int i = 0; i < 32; i++)
        free(blocks[i].data);
}

SCENARIO(does_arithmetic_bit_for_bit) {
    for (int turn = 0; turn < 5000; turn++) {
        union { uint32_t words[4]; float f[2]; double d[2]; int64_t i[2]; } x;
        for (int i = 0; i < 4; i++)
            x.words[i] = next_random();
        float a = x.f[0], b = turn % 2 ? x.f[1] : a * 0.37f;
        double c = x.d[0], d = turn % 2 ? x.d[1] : c * 0.37;
        int64_t m = x.i[0], n = x.i[1] >> turn % 60 | 1;
        MIX(a + b); MIX(a - b); MIX(a * b); MIX(a / b); MIX((double)a); MIX(a < b);
        MIX(c + d); MIX(c - d); MIX(c * d); MIX(c / d); MIX((float)c); MIX(c < d);
        MIX(m / n); MIX(m % n); MIX((uint64_t)m * n); MIX((uint64_t)m / n);
        MIX((int32_t)m / (int32_t)n); MIX((int32_t)m % (int32_t)n); MIX((uint32_t)m % (uint32_t)n);
        MIX((float)n); MIX((double)n); MIX((float)(int32_t)n); MIX((double)(uint32_t)n);
        MIX((int64_t)(n * 0.3)); MIX((int32_t)((int32_t)n * 0.3f));
        MIX((uint32_t)((uint32_t)n * 0.9));
    }
}

SCENARIO(reads_a_fresh_stack) {
    volatile int32_t frame[256];
    result = frame[0];
}

SCENARIO(reads_a_fresh_heap) { result = ((volatile int32_t *)malloc(4096))[500]; }

SCENARIO(exits_with_42) {
    if (ON_TARGET)
        exit(42);
}
