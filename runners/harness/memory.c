/* Memory that is not heap: the harness's buffers and the engine's arena. */
#include "harness.h"

/* The latest blocks that were given, and the arenas that the engine has spoken for. An arena that
 * is in neither list counts whole. */
enum { REMEMBERED = 16 };
typedef struct {
    uintptr_t start;
    size_t size, used;
    bool is_static;
} block;
static block given[REMEMBERED], declared[REMEMBERED];
static size_t given_count, declared_count;

static uint64_t given_total;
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
    if (memory) {
        given_total += size;
        given[given_count++ % REMEMBERED] = (block){(uintptr_t)memory, size, size, false};
    }
    return memory;
}

static bool was_given(block arena) {
    for (size_t i = 0; i < REMEMBERED; i++)
        if (arena.size <= given[i].size && arena.start - given[i].start <= given[i].size - arena.size)
            return true;
    return false;
}

static int declare(block arena) {
    for (block *old = declared; old < declared + declared_count; old++) {
        if (old->start >= arena.start + arena.size || arena.start >= old->start + old->size)
            continue;
        if (old->start != arena.start || old->size != arena.size)
            return crossproof_fail("crossproof_arena_used was given two arenas that overlap");
        old->used = arena.used > old->used ? arena.used : old->used;
        return 0;
    }
    const bool is_given = was_given(arena);
    arena.is_static = !is_given && crossproof_platform_is_static &&
                      crossproof_platform_is_static((const void *)arena.start);
    if (declared_count < REMEMBERED && (is_given || arena.is_static))
        declared[declared_count++] = arena;
    return 0;
}

void crossproof_arena_used(const void *arena, size_t size, size_t used) {
    if (used > size)
        crossproof_fail("crossproof_arena_used was told that %lu bytes of %lu are used",
                        (unsigned long)used, (unsigned long)size);
    else if (arena && size)
        declare((block){(uintptr_t)arena, size, used, false});
}

arena_totals crossproof_arena_totals(void) {
    arena_totals totals = {given_total, 0, 0};
    for (const block *each = declared; each < declared + declared_count; each++) {
        if (each->is_static) {
            totals.static_size += each->size;
            totals.static_used += each->used;
        } else {
            totals.given -= each->size - each->used;
        }
    }
    return totals;
}
