/* Tells Valgrind's memcheck which memory is not yet set. Outside Valgrind none of it does anything.
 *
 * Valgrind cannot replace the malloc of a static program, so the linker's --wrap stands in. */
#include <malloc.h>
#include <valgrind/memcheck.h>

#include "crossproof_platform.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t each);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_memalign(size_t alignment, size_t size);
int __real_posix_memalign(void **result, size_t alignment, size_t size);

bool crossproof_is_under_valgrind(void) { return RUNNING_ON_VALGRIND; }

static void *unset(void *memory, size_t size) {
    if (memory)
        (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
    return memory;
}

void *__wrap_malloc(size_t size) { return unset(__real_malloc(size), size); }

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return unset(__real_aligned_alloc(alignment, size), size);
}

void *__wrap_memalign(size_t alignment, size_t size) {
    return unset(__real_memalign(alignment, size), size);
}

int __wrap_posix_memalign(void **result, size_t alignment, size_t size) {
    int error = __real_posix_memalign(result, alignment, size);
    unset(error ? NULL : *result, size);
    return error;
}

void *__wrap_calloc(size_t count, size_t each) {
    void *memory = __real_calloc(count, each);
    if (memory) /* It does not clear what comes fresh from the kernel. */
        (void)VALGRIND_MAKE_MEM_DEFINED(memory, count * each);
    return memory;
}

void *__wrap_realloc(void *memory, size_t size) {
    const size_t kept = RUNNING_ON_VALGRIND && memory ? malloc_usable_size(memory) : 0;
    char *moved = __real_realloc(memory, size);
    if (moved && size > kept)
        unset(moved + kept, size - kept);
    return moved;
}

bool crossproof_platform_watch(const crossproof_region *region) {
    if (region->role[0] == 'a')
        unset(region->data, region->size);
    return false;
}

/* Memcheck is silent while an unset value is only copied or added to. */
void crossproof_platform_examine(size_t index, const void *data, size_t size) {
    if (VALGRIND_CHECK_MEM_IS_DEFINED(data, size))
        VALGRIND_PRINTF("crossproof-output: %zu\n", index);
    (void)VALGRIND_MAKE_MEM_DEFINED(data, size);
}
