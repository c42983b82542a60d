/* Memory between two guard bands: the buffers, and under --inspect the arena's blocks. */
#include <stdio.h>

#include "harness.h"

enum { GUARD_SIZE = 256 };

typedef struct guarded {
    crossproof_region region;
    const struct guarded *older;
} guarded;

static const guarded *newest;

/* Every band has its own bytes, so that copying past the end of one buffer into another shows.
 * They also differ between a 64-bit host and a 32-bit target, so that reading them shows. */
static uint32_t guard_seed(const crossproof_region *region, bool after) {
    uint32_t band = (uint32_t)region->index * 4 + (region->role[0] == 'o') * 2 + after;
    return (band * 16 + (region->role[0] == 'a') + (uint32_t)sizeof(void *)) * 0x9e3779b1u;
}

/* Never 0, 1 or 0xff, which are what a stray write most often stores. */
static uint8_t next_byte(uint32_t *state) {
    *state = *state * 1664525u + 1013904223u;
    return (uint8_t)(0x42 + (*state >> 25));
}

static void paint(uint8_t *bytes, size_t size, uint32_t state) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = next_byte(&state);
}

static uint8_t *guard_of(const crossproof_region *region, bool after) {
    return after ? region->data + region->size : region->data - GUARD_SIZE;
}

static const uint8_t *find_damage(const crossproof_region *region, bool after) {
    const uint8_t *guard = guard_of(region, after);
    uint32_t state = guard_seed(region, after);
    for (size_t i = 0; i < GUARD_SIZE; i++)
        if (guard[i] != next_byte(&state))
            return guard + i;
    return NULL;
}

void *crossproof_reserve_guarded(const char *role, size_t index, size_t size, size_t alignment) {
    char name[32];
    snprintf(name, sizeof name, "%s %lu", role, (unsigned long)index);
    const size_t extra = 2 * GUARD_SIZE + 2 * alignment;
    guarded *entry = crossproof_reserve(sizeof *entry, name);
    uint8_t *start = crossproof_reserve(size < SIZE_MAX - extra ? size + extra : SIZE_MAX, name);
    if (!entry || !start)
        return NULL;
    uint8_t *data = start + GUARD_SIZE;
    if (alignment) /* An odd multiple, so that code which assumes more cannot be lucky. */
        data += (alignment - (uintptr_t)data) & (2 * alignment - 1);
    *entry = (guarded){{role, index, size, start, data, start + size + extra}, newest};
    for (int after = 0; after <= 1; after++)
        paint(guard_of(&entry->region, after), GUARD_SIZE, guard_seed(&entry->region, after));
    if (role[0] == 'a') /* Unlike one repeated byte, noise does not cancel in a difference. */
        paint(data, size, (uint32_t)size);
    if (!(crossproof_platform_watch && crossproof_platform_watch(&entry->region)))
        newest = entry;
    return data;
}

void crossproof_check_guards(void) {
    /* Far ends first: a long overrun also reaches the near end of the next region. */
    for (int after = 1; after >= 0; after--)
        for (const guarded *each = newest; each; each = each->older) {
            const crossproof_region *region = &each->region;
            const uint8_t *damage = find_damage(region, after);
            if (damage)
                crossproof_report_overrun(region, NULL, after ? "after" : "before", damage);
        }
}
