/* Finds what each layer costs. An engine reaches crossproof_layer through a call, and all that it has
 * spent since the call before belongs to the layer that was set then. */
#include "harness.h"

/* Each mark stops the clock, which is slow. An engine may set the layer in its innermost loop. */
enum { MAX_MARKS = 1 << 15, BATCH = 32 };

volatile uint32_t crossproof_layer = CROSSPROOF_NO_LAYER;

static int ignore(int (*chore)(void)) {
    (void)chore;
    return 0;
}

static int (*volatile run_chore)(int (*chore)(void)) = ignore;
static uint32_t marks, batched, layers[BATCH];
static uint64_t spent, costs[BATCH];

static void flush(void) {
    for (uint32_t i = 0; i < batched; i++)
        crossproof_write_layer(layers[i], costs[i]);
    batched = 0;
}

static void charge_up_to(uint64_t progress) {
    uint32_t i = 0;
    while (i < batched && layers[i] != crossproof_layer)
        i++;
    if (i == BATCH) {
        flush();
        i = 0;
    }
    if (i == batched) {
        layers[batched] = crossproof_layer;
        costs[batched++] = 0;
    }
    costs[i] += progress - spent;
    spent = progress;
}

static int mark(void) {
    charge_up_to(crossproof_platform_progress());
    if (++marks == MAX_MARKS)
        run_chore = ignore;
    return 0;
}

volatile uint32_t *crossproof_layer_slot(void) {
    run_chore(mark);
    return &crossproof_layer;
}

void crossproof_begin_layers(void) {
    if (crossproof_platform_progress && crossproof_stream_is_open())
        run_chore = crossproof_platform_uncounted;
}

void crossproof_end_layers(uint64_t total) {
    run_chore = ignore;
    if (marks == MAX_MARKS) {
        crossproof_write_unmeasured("layers", "it uses crossproof_layer too many times in a call");
    } else if (marks && total != CROSSPROOF_UNMEASURED) {
        charge_up_to(total);
        flush();
    }
}
