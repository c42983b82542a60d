/* Follows how far the heap reaches, from the blocks that the C library gives out. The linker's --wrap
 * sends each call here. The harness's own memory comes from the same heap, and is taken out. */
#include <stdlib.h>
#include <string.h>

#include "cadence.h"

enum { HEADER = 8, ALIGNMENT = 16, UNINITIALISED_BYTE = 0xcd };

typedef struct reservation {
    struct reservation *earlier;
    size_t size;
} reservation;

static const reservation *reservations;
static uintptr_t start = UINTPTR_MAX, end;
static size_t extent;
static bool is_ours, is_wrapped, is_static;

static void *seen(void *block, size_t size) {
    const uintptr_t first = (uintptr_t)block - HEADER, last = (uintptr_t)block + size;
    is_wrapped = true;
    if (!block)
        return NULL;
    is_static |= crossproof_platform_is_static(block);
    start = first < start ? first : start;
    end = last > end ? last : end;
    size_t reach = last - start;
    for (const reservation *each = reservations; each; each = each->earlier)
        reach -= (uintptr_t)each < last ? each->size : 0;
    if (!is_ours && reach > extent)
        extent = reach;
    return block;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_memalign(size_t alignment, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);

void *__wrap_malloc(size_t size) { return seen(__real_malloc(size), size); }

void *__wrap_calloc(size_t count, size_t size) {
    return seen(__real_calloc(count, size), count * size);
}

void *__wrap_realloc(void *block, size_t size) { return seen(__real_realloc(block, size), size); }

void *__wrap_memalign(size_t alignment, size_t size) {
    return seen(__real_memalign(alignment, size), size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return seen(__real_aligned_alloc(alignment, size), size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    const int error = __real_posix_memalign(block, alignment, size);
    seen(error ? NULL : *block, size);
    return error;
}

/* Through a pointer, or the compiler would take malloc to leave our variables alone. */
static void *(*volatile allocate)(size_t size) = malloc;

void *crossproof_platform_reserve(size_t size, size_t *available) {
    *available = SIZE_MAX;
    if (size > SIZE_MAX / 2)
        return NULL;
    const size_t whole = (sizeof(reservation) + ALIGNMENT + size + HEADER - 1) / HEADER * HEADER;
    is_ours = true;
    reservation *block = allocate(whole);
    is_ours = false;
    if (!block)
        return NULL;
    *block = (reservation){(reservation *)reservations, whole + HEADER};
    reservations = block;
    char *memory = (char *)(block + 1);
    return memset(memory + (-(uintptr_t)memory & (ALIGNMENT - 1)), UNINITIALISED_BYTE, size);
}

void crossproof_find_heap(void) {
    size_t available;
    crossproof_platform_reserve(1, &available);
}

bool crossproof_heap_is_static(void) { return is_static; }

uintptr_t crossproof_heap_end(void) { return end; }

uint64_t crossproof_heap_extent(const char **why_not) {
    *why_not = !is_wrapped ? "the link lacks the target's --wrap=malloc"
               : is_static ? "it brings its own malloc, with a static pool"
                           : NULL;
    return *why_not ? CROSSPROOF_UNMEASURED : extent;
}
