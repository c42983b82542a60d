#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

static int calls;
int count(void) { return ++calls; }

void fill(int32_t *y, int from, int to) {
    for (int i = from; i < to; i++)
        y[i] = i;
}

typedef struct {
    int8_t *buf;
} context;
void scratch(const context *ctx, int n) { ctx->buf[n] = 1; }

int32_t peek(const int32_t *x, int i) { return x[i]; }
void scribble(const int32_t *x) { *(int32_t *)x = 9; }
int32_t add(int32_t a, int32_t b) { return a + b; }
int jump(int (*f)(void)) { return f() + 1; }
void insist(int n) { assert(n > 0); }
void leave(void) { exit(0); }

void spin(volatile int *until) {
    while (!*until)
        ;
}

int recurse(int n) {
    volatile int frame[2000];
    frame[0] = n;
    return n < 0 ? 0 : recurse(n + 1) + frame[0];
}
