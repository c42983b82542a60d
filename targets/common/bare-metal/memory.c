/* The RAM above the static data: the heap grows up through it, and reservations grow down. */
#include <errno.h>

#include "bare_metal.h"

enum { ALIGNMENT = 16 };

static size_t heap_size, largest_heap_size, reserved_size, sbrk_size;

size_t crossproof_heap_size(void) { return largest_heap_size; }

size_t crossproof_sbrk_size(void) { return sbrk_size; }

size_t crossproof_free_memory(void) {
    return (size_t)(crossproof_free_end - crossproof_free_start) - heap_size - reserved_size;
}

void *crossproof_grow_heap(size_t size) {
    if (size > crossproof_free_memory())
        return NULL;
    heap_size += size;
    if (heap_size > largest_heap_size)
        largest_heap_size = heap_size;
    return crossproof_free_start + heap_size - size;
}

/* For a program's own allocator, which then shares the heap with malloc. */
static void *move_break(ptrdiff_t change) {
    void *old_end = change >= 0 ? crossproof_grow_heap(change) : NULL;
    if (change < 0 && -(size_t)change <= heap_size) {
        old_end = crossproof_free_start + heap_size;
        heap_size += change;
    }
    if (old_end) {
        sbrk_size += change;
        return old_end;
    }
    errno = ENOMEM;
    return (void *)-1;
}

WEAK void *sbrk(ptrdiff_t change) { return move_break(change); }
WEAK void *_sbrk(ptrdiff_t change) { return move_break(change); }

void crossproof_paint(uint32_t *start, uint32_t *end) {
    volatile uint32_t *word = start; /* Or the compiler calls memset, which goes byte by byte. */
    for (; end - word >= 8; word += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            word[i] = PAINT;
    }
    while (word < end)
        *word++ = PAINT;
}

void *crossproof_platform_reserve(size_t size, size_t *available) {
    size_t left = crossproof_free_memory() & -ALIGNMENT;
    if (size > left) {
        *available = left;
        return NULL;
    }
    char *end = crossproof_free_end - reserved_size;
    reserved_size += (size + ALIGNMENT - 1) & -ALIGNMENT;
    char *start = crossproof_free_end - reserved_size;
    crossproof_paint((uint32_t *)start, (uint32_t *)end);
    return start;
}

bool crossproof_platform_is_static(const void *address) {
    return is_between((uintptr_t)address, crossproof_data_start, crossproof_free_start);
}
