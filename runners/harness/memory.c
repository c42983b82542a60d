/* Memory that is not heap: the harness's buffers and the engine's arena. */
#include "harness.h"

static uint64_t arena_total;
static size_t guarded_blocks;
static bool is_guarded;

void *crossproof_reserve(size_t size, const char *purpose) {
    size_t available = SIZE_MAX;
    void *memory = crossproof_platform_reserve(size ? size : 1, &available);
    if (memory)
        return memory;
    if (available == SIZE_MAX)
        crossproof_complain("out of memory: %s needs %lu bytes", purpose, (unsigned long)size);
    else
        crossproof_complain("out of memory: %s needs %lu bytes, and %lu are left", purpose,
                            (unsigned long)size, (unsigned long)available);
    return NULL;
}

void crossproof_guard_arena(void) { is_guarded = true; }

void *crossproof_arena(size_t size) {
    void *memory = is_guarded ? crossproof_reserve_guarded("arena", guarded_blocks++, size, 0)
                              : crossproof_reserve(size, "the engine's arena");
    if (memory)
        arena_total += size;
    return memory;
}

uint64_t crossproof_arena_total(void) { return arena_total; }
