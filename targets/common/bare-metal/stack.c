/* Stack painting. Only the top is painted at first, and more as stack probes show the need. */
#include "bare_metal.h"

enum {
    PAINT_AHEAD = 32 << 10,
    /* With no probe, a stack cannot grow by this much and leave no return address on the way. */
    LONGEST_GAP = 1 << 10,
    GAP_WORDS = LONGEST_GAP / sizeof(uint32_t),
    /* Below the lowest write or probe, there can be one small step by a function that has saved its
     * return address, and one by a leaf that it calls. */
    UNSEEN_STACK = 2 * SMALL_STEP,
    /* Of the handlers' stack, ours have the top. On Arm the program's own get the rest. */
    OUR_HANDLERS_STACK = 1 << 10,
#ifdef __thumb__
    TRAP_FRAME = 112 /* What the core may have pushed below a probe's stack pointer. */
#else
    TRAP_FRAME = 0
#endif
};

/* Below this the stack is as the emulator gave it, all zero, unless small frames went there. */
static uint32_t *painted_start = crossproof_stack_top;
static uint32_t *lowest_used = crossproof_stack_top;

static bool was_switched;
static uintptr_t lowest_in_handler = UINTPTR_MAX;

static uint32_t *inside_stack(uintptr_t address) {
    return is_below_stack(address) ? crossproof_stack_bottom : (uint32_t *)(address & ~3u);
}

static uint32_t *lower(uint32_t *a, uint32_t *b) { return a < b ? a : b; }

static void note_painted(uint32_t *start) {
    painted_start = start;
    size_t left = (uintptr_t)start - (uintptr_t)crossproof_stack_bottom;
    crossproof_probed.unpainted = left ? left + PAINT_AHEAD / 2 : 0;
}

void crossproof_paint_stack(uint32_t *top) {
    uint32_t *start = inside_stack((uintptr_t)lower(lowest_used, top) - PAINT_AHEAD);
    crossproof_paint(start, top);
    note_painted(lower(start, painted_start));
}

void crossproof_paint_stack_around(uintptr_t sp) {
    for (int i = 0; i < GAP_WORDS; i++)
        if (painted_start[i] != PAINT) { /* Small frames have passed here, and may be live. */
            crossproof_probed.unpainted = 0;
            return;
        }
    uint32_t *start = lower(inside_stack(sp - PAINT_AHEAD), painted_start);
    crossproof_paint(start, lower(inside_stack(sp - TRAP_FRAME), painted_start));
    crossproof_paint(inside_stack(sp), painted_start);
    note_painted(start);
}

/* Follows small frames down from `from`, to the lowest word that they wrote. */
static uint32_t *lowest_write(uint32_t *from) {
    uint32_t *lowest = from;
    for (uint32_t *word = from; word > crossproof_stack_bottom && lowest - word < GAP_WORDS;) {
        word--;
        if (*word != (word < painted_start ? 0 : PAINT))
            lowest = word;
    }
    return lowest_used = lowest;
}

size_t crossproof_stack_used(uint32_t *top) {
    uintptr_t probed = crossproof_probed.lowest_sp;
    if (is_below_stack(probed)) /* And nothing touched the part that hung over. */
        crossproof_raise((crossproof_fault){.cause = "stack-overflow", .sp = probed});
    return (uintptr_t)top - (uintptr_t)lowest_write((uint32_t *)(probed & ~3u)) + UNSEEN_STACK;
}

void crossproof_see_stack(uintptr_t sp) {
    if (sp > (uintptr_t)crossproof_free_end)
        lowest_in_handler = sp < lowest_in_handler ? sp : lowest_in_handler;
    else if (sp > (uintptr_t)crossproof_stack_top)
        was_switched = true;
}

void crossproof_see_stack_switch(void) { was_switched = true; }

bool crossproof_stack_was_switched(void) { return was_switched; }

size_t crossproof_handler_stack_used(void) {
    uintptr_t top = (uintptr_t)crossproof_ram_end - OUR_HANDLERS_STACK;
    uintptr_t lowest = (uintptr_t)crossproof_free_end;
    while (lowest < top && lowest < lowest_in_handler && *(const uint32_t *)lowest == 0)
        lowest += sizeof(uint32_t);
    return lowest < top ? top - lowest + UNSEEN_STACK : 0;
}
