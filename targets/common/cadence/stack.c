/* Measures the stack by paint: the lowest word that is no longer paint was written. */
#include "cadence.h"

#define PAINT 0xcdcdcdcdu

/* In words. */
enum {
    PAINTED = 1 << 18,
    GAP = 1024,     /* Between the harness's frames and the work's. */
    HEAP_GAP = 2048, /* For what the C library allocates for itself, which --wrap does not see. */
    OWN_FRAME = 64, /* With the registers that a window overflow saves below it. */
    CHORE = 1024
};

static volatile uint32_t *bottom, *top, *lowest;
static bool is_running;

static volatile uint32_t *higher(volatile uint32_t *a, volatile uint32_t *b) { return a > b ? a : b; }

/* In most memory maps the heap grows up towards the stack. */
static volatile uint32_t *floor_below(volatile uint32_t *here, size_t words) {
    volatile uint32_t *limit = (uint32_t *)(((uintptr_t)crossproof_stack_limit + 3) & ~3u);
    volatile uint32_t *heap = (uint32_t *)(crossproof_heap_end() & ~3u);
    if (heap > limit && heap < here)
        limit = heap + HEAP_GAP;
    return limit < here && (size_t)(here - limit) > words ? here - words : limit;
}

static void find_lowest(volatile uint32_t *from) {
    while (from < lowest && *from == PAINT)
        from++;
    lowest = from < lowest ? from : lowest;
}

NOINLINE static int run_here(int (*work)(void)) {
    volatile uint32_t here = 0;
    if (!top && crossproof_stack_limit) {
        bottom = floor_below(&here, PAINTED);
        lowest = (uint32_t *)((uintptr_t)&here - 4 * OWN_FRAME);
        for (volatile uint32_t *word = bottom; word < lowest; word++)
            *word = PAINT;
    }
    top = higher(top, &here);
    is_running = true;
    const int result = work();
    is_running = false;
    return result + (int)here;
}

NOINLINE int crossproof_run_on_paint(int (*work)(void)) {
    volatile uint32_t gap[GAP];
    gap[0] = 0;
    const int result = run_here(work);
    return result + (int)gap[0];
}

/* Notes what the work has written nearby, and afterwards paints over what the chore has. */
int crossproof_run_off_paint(int (*chore)(void)) {
    volatile uint32_t here = 0;
    volatile uint32_t *end = (uint32_t *)((uintptr_t)&here - 4 * OWN_FRAME);
    if (!is_running || !bottom || end < bottom || end > top)
        return chore();
    volatile uint32_t *from = higher(bottom, floor_below(end, CHORE));
    find_lowest(from);
    const int result = chore();
    for (; from < end; from++)
        *from = PAINT;
    return result + (int)here;
}

uint64_t crossproof_stack_depth(const char **why_not) {
    *why_not = NULL;
    if (!bottom) {
        *why_not = "the linker support package has no _stack_sentry to say where the stack ends";
        return CROSSPROOF_UNMEASURED;
    }
    volatile uint32_t *floor = higher(bottom, floor_below(top, PAINTED));
    find_lowest(floor);
    if (lowest <= floor + OWN_FRAME) {
        *why_not = "it goes deeper than was painted: 1 MiB, or as far as the heap";
        return CROSSPROOF_UNMEASURED;
    }
    return 4 * (uint64_t)(top - lowest);
}
