/* The platform for a toolchain that brings its own start-up code and C library. It needs only
 * malloc, measures nothing, and leaves faults to the vendor's simulator. */
#include <stdlib.h>
#include <string.h>

#include "crossproof_platform.h"

enum { ALIGNMENT = 16, UNINITIALISED_BYTE = 0xcd };

int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage) {
    (void)usage;
    return work();
}

int crossproof_platform_uncounted(int (*chore)(void)) { return chore(); }

void *crossproof_platform_reserve(size_t size, size_t *available) {
    char *memory = size <= SIZE_MAX - ALIGNMENT ? malloc(size + ALIGNMENT) : NULL;
    if (!memory) {
        *available = SIZE_MAX;
        return NULL;
    }
    return memset(memory + (-(uintptr_t)memory & (ALIGNMENT - 1)), UNINITIALISED_BYTE, size);
}
