/* A first-fit malloc. Unlike picolibc's it does not zero what it returns, which would hide a
 * read of uninitialised memory, and it says when it fails. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "bare_metal.h"

/* The header of every block. Free ones form a list in address order. */
typedef struct block {
    size_t size; /* With the header. */
    struct block *next;
} block;

enum { GRAIN = sizeof(block), MAX_COMPLAINTS = 8 };

static block *free_blocks;
const crossproof_heap_inspector *crossproof_inspector;

static block *block_at(void *start, size_t offset) { return (block *)((char *)start + offset); }

static void release(block *freed) {
    block *before = NULL, *after = free_blocks;
    for (; after && after < freed; after = after->next)
        before = after;
    freed->next = after;
    if (block_at(freed, freed->size) == after)
        *freed = (block){freed->size + after->size, after->next};
    if (!before)
        free_blocks = freed;
    else if (block_at(before, before->size) == freed)
        *before = (block){before->size + freed->size, freed->next};
    else
        before->next = freed;
}

/* Cuts a block in two at `offset`, and returns the second part. */
static block *split(block *whole, size_t offset) {
    block *rest = block_at(whole, offset);
    rest->size = whole->size - offset;
    whole->size = offset;
    return rest;
}

static block *take(size_t size) {
    block *heap_end = crossproof_grow_heap(0);
    for (block **link = &free_blocks; *link; link = &(*link)->next) {
        block *found = *link;
        if (found->size < size && block_at(found, found->size) == heap_end &&
            crossproof_grow_heap(size - found->size))
            found->size = size;
        if (found->size >= size) {
            *link = found->next;
            return found;
        }
    }
    size_t padding = -(uintptr_t)heap_end % GRAIN; /* After an odd sbrk. */
    if (!crossproof_grow_heap(padding + size))
        return NULL;
    block *fresh = block_at(heap_end, padding);
    fresh->size = size;
    return fresh;
}

static void *fail(size_t size, uintptr_t return_address) {
    static unsigned complaints;
    if (complaints++ < MAX_COMPLAINTS) {
        crossproof_say("crossproof: out of heap: ");
        crossproof_say_number(size);
        crossproof_say(" bytes were asked for; the heap has ");
        crossproof_say_number(crossproof_heap_size());
        crossproof_say(" and can grow by ");
        crossproof_say_number(crossproof_free_memory());
        crossproof_say("\n");
    }
    crossproof_note_failed_allocation(size, return_address);
    errno = ENOMEM;
    return NULL;
}

void *crossproof_allocate(size_t size, size_t alignment, uintptr_t return_address) {
    if (alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (size > SIZE_MAX / 4 || alignment > SIZE_MAX / 4)
        return fail(size, return_address);
    size_t slack = alignment > GRAIN ? alignment - GRAIN : 0;
    size_t needed = sizeof(block) + ((size + GRAIN - 1) & -GRAIN);
    block *found = take(needed + slack);
    if (!found)
        return fail(size, return_address);

    size_t lead = -(uintptr_t)(found + 1) & slack;
    if (lead) {
        block *unaligned = found;
        found = split(unaligned, lead);
        release(unaligned);
    }
    if (found->size > needed)
        release(split(found, needed));
    found->next = found; /* Marks it as in use. */
    return found + 1;
}

static void *allocate(size_t size, size_t alignment, uintptr_t return_address) {
    if (crossproof_inspector)
        return crossproof_inspector->allocate(size, alignment, return_address);
    return crossproof_allocate(size, alignment, return_address);
}

static block *block_in_use(void *memory, uintptr_t return_address) {
    block *header = (block *)memory - 1;
    if (!is_between((uintptr_t)header, crossproof_free_start, crossproof_grow_heap(0)) ||
        (uintptr_t)header % GRAIN != 0 || header->next != header) {
        crossproof_say("crossproof: this memory was freed already, did not come from malloc, or "
                       "follows a block that was overrun\n");
        crossproof_raise_at_call("abort", return_address);
    }
    return header;
}

void crossproof_release(void *memory) { release((block *)memory - 1); }

/* A constructor's blocks are older than the inspector. */
static bool is_inspected(void *memory) {
    return crossproof_inspector && crossproof_inspector->owns(memory);
}

static size_t size_of(void *memory, uintptr_t return_address) {
    if (is_inspected(memory))
        return crossproof_inspector->size_of(memory);
    return block_in_use(memory, return_address)->size - sizeof(block);
}

static void give_back(void *memory, uintptr_t return_address) {
    if (is_inspected(memory))
        crossproof_inspector->release(memory);
    else
        release(block_in_use(memory, return_address));
}

WEAK void *malloc(size_t size) { return allocate(size, GRAIN, RETURN_ADDRESS); }

static void *our_malloc(size_t size) __attribute__((alias("malloc"), malloc, nothrow, alloc_size(1)));

/* Both are null in an image with no C++. */
extern void *linked_new(size_t size) __asm__("_Znwj") WEAK;
extern void *crossproof_our_new(size_t size) WEAK;

static bool differ(void *(*linked)(size_t), void *(*ours)(size_t)) {
    __asm__("" : "+r"(linked)); /* Only the linker can tell. */
    return linked != ours;
}

bool crossproof_has_own_allocator(void) {
    return differ(malloc, our_malloc) || differ(linked_new, crossproof_our_new);
}

WEAK void free(void *memory) {
    if (memory)
        give_back(memory, RETURN_ADDRESS);
}

WEAK size_t malloc_usable_size(void *memory) {
    return memory ? size_of(memory, RETURN_ADDRESS) : 0;
}

WEAK void *calloc(size_t count, size_t each) {
    size_t size;
    if (__builtin_mul_overflow(count, each, &size))
        size = SIZE_MAX;
    void *memory = allocate(size, GRAIN, RETURN_ADDRESS);
    return memory ? memset(memory, 0, size) : NULL;
}

WEAK void *realloc(void *memory, size_t size) {
    if (!memory)
        return allocate(size, GRAIN, RETURN_ADDRESS);
    size_t old_size = size_of(memory, RETURN_ADDRESS);
    if (size <= old_size)
        return memory;
    void *larger = allocate(size, GRAIN, RETURN_ADDRESS);
    if (larger) {
        memcpy(larger, memory, old_size);
        give_back(memory, RETURN_ADDRESS);
    }
    return larger;
}

WEAK void *memalign(size_t alignment, size_t size) {
    return allocate(size, alignment, RETURN_ADDRESS);
}

WEAK void *aligned_alloc(size_t alignment, size_t size) {
    return allocate(size, alignment, RETURN_ADDRESS);
}

WEAK int posix_memalign(void **result, size_t alignment, size_t size) {
    void *memory = allocate(size, alignment, RETURN_ADDRESS);
    if (!memory)
        return errno;
    *result = memory;
    return 0;
}
