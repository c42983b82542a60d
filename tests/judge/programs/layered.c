/* An engine whose layers and arena are of known sizes. */
#include "crossproof_engine.h"

static void spin(int rounds) {
    while (rounds--)
        __asm__ volatile("nop");
}

/* Not a constant, so that every layer runs the same code. */
static void (*volatile work)(int) = spin;
static int32_t pool[50000];
static volatile int32_t history[3000];
static const int32_t table[2000] = {1};

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    static const crossproof_tensor_type type = {CROSSPROOF_INT32, 1, {100}};
    static void *buffers[2];
    int32_t *arena = IS_STATIC ? pool : crossproof_arena(sizeof pool);
    (void)request;
    *signature = (crossproof_signature){1, &type, 1, &type};
    buffers[0] = arena;
    buffers[1] = arena + 100;
    crossproof_supply_buffers(buffers, buffers + 1);
    crossproof_arena_used(arena, sizeof pool, 400);
    crossproof_arena_used(arena, sizeof pool, 800);
    return 0;
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    /* More layers than the harness holds at once, each twice, and past the alarm. */
    for (int pass = 0; pass < PASSES; pass++)
        for (int layer = 0; layer < 40; layer++) {
            crossproof_layer = layer;
            work(ROUNDS * (layer + 1));
        }
    crossproof_layer = CROSSPROOF_NO_LAYER;
    for (int i = 0; i < 100; i++) {
        const int32_t x = ((const int32_t *)inputs[0])[i];
        history[i] = table[x & 1023];
        ((int32_t *)outputs[0])[i] = x ^ 5;
    }
    return 0;
}
