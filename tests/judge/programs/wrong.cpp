// Each scenario goes wrong on the line that its comment names. The input picks one.
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

#include "crossproof_engine.h"

#define APART __attribute__((noipa))

static volatile uintptr_t zero, one = 1, wild = 0x71234560;
static volatile int32_t result;
static volatile float real = 1e6f;
static int32_t words[4];

namespace dsp {
struct Reader {
    const char *bytes;
    int32_t word() const { return *(const volatile int32_t *)(bytes + one); } // inlined
};
} // namespace dsp

// The linker discards it, which leaves a hole in the debug information.
void unused() { result = 3; }

APART static void parse() { result = dsp::Reader{(const char *)words}.word() + 1; } // parse
APART static void inlined() { parse(), result = 0; } // outer

APART static void in_libc() {
    char text[32];
    result = snprintf(text, sizeof text, "%d %s", 1, (const char *)wild) + text[0]; // in_libc
}

APART static void in_memcpy() { memcpy((void *)wild, words, 16 * one), result = 1; } // in_memcpy
APART static void null_call() { ((void (*)())zero)(), result = 1; }                  // null_call
APART static void division() { result = 7 / (int32_t)zero; }                         // division
APART static void trap() { __builtin_trap(); }                                       // trap
APART static void assertion() { assert(one == 2); }                                  // assertion
APART static void no_heap() { result = (uintptr_t) new char[(1 << 29) - one]; }      // no_heap
APART static void thrown() { result = std::vector<int>(one).at(one); }               // thrown

APART static void uninitialised() {
    volatile int32_t *volatile *table = (volatile int32_t **)malloc(64);
    *(volatile char *)table[8] = 1; // uninitialised
}

APART static void in_a_layer() {
    crossproof_layer = 42;
    abort(); // in_a_layer
}

APART static void ping();
APART static void pong() { volatile int frame[64]; frame[0] = 1; ping(); result = frame[0]; }
APART static void ping() { volatile int frame[64]; frame[0] = 1; if (one) pong(); result = frame[0]; }
APART static void recursion() { ping(), result = 0; }

APART static void huge_frame() { volatile char frame[30 << 20]; frame[zero] = 1; result = frame[zero]; } // huge_frame

APART static void spins_in_libm() {
    for (;;) result = sinf(real) > 2; // spins_in_libm
}

void kernel(const int32_t *choice, int32_t *done) {
    static void (*const scenarios[])() = {
        inlined, in_libc, in_memcpy, null_call, division, trap, assertion, no_heap, thrown,
        uninitialised, in_a_layer, recursion, huge_frame, spins_in_libm};
    if (sizeof(void *) == 4)
        scenarios[*choice](); // kernel
    *done = 1;
}
