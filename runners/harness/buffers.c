/* The input and output buffers. */
#include "harness.h"

enum { MAX_BUFFERS = 65536, MAX_ALIGNMENT = 4096 };

/* Below what a record's 32-bit length, and a 32-bit `long`, can hold. */
#define MAX_TENSOR_SIZE 0x7fff0000ul

static bool make_buffer(buffer_set *set, size_t index, uint64_t alignment) {
    char text[TYPE_TEXT_SIZE];
    size_t size = crossproof_tensor_size(&set->types[index]);
    if (size > MAX_TENSOR_SIZE)
        return crossproof_complain("the engine's %s %lu is %s, which is unknown or too large",
                                   set->role, (unsigned long)index,
                                   crossproof_type_text(&set->types[index], text));
    if (alignment > MAX_ALIGNMENT || (alignment & (alignment - 1)))
        return crossproof_complain("the alignment of %s %lu is not a power of two up to %d",
                                   set->role, (unsigned long)index, MAX_ALIGNMENT);
    if (set->supplied) {
        set->data[index] = set->supplied[index];
        return set->data[index] || crossproof_complain("the engine supplied NULL as %s %lu",
                                                       set->role, (unsigned long)index);
    }
    set->data[index] = crossproof_reserve_guarded(set->role, index, size, (size_t)alignment);
    return set->data[index] != NULL;
}

bool crossproof_make_buffers(buffer_set *set, const char *role, size_t count,
                             const crossproof_tensor_type *types, const char **alignments) {
    if (count > MAX_BUFFERS || (count > 0 && !types))
        return crossproof_complain("the engine's signature does not describe its %lu %ss",
                                   (unsigned long)count, role);
    set->role = role;
    set->count = count;
    set->types = crossproof_reserve(count * sizeof *set->types, "the signature");
    set->data = crossproof_reserve(count * sizeof *set->data, "the signature");
    set->checksums = crossproof_reserve(count * sizeof *set->checksums, "the signature");
    if (!set->types || !set->data || !set->checksums)
        return false;
    for (size_t i = 0; i < count; i++) {
        set->types[i] = types[i]; /* A copy, so that the run cannot change what is reported. */
        if (!make_buffer(set, i, crossproof_next_number(alignments)))
            return false;
    }
    return true;
}

uint64_t crossproof_own_size(const buffer_set *set) {
    uint64_t total = 0;
    for (size_t i = 0; i < set->count && !set->supplied; i++)
        total += crossproof_tensor_size(&set->types[i]);
    return total;
}

static uint32_t mixed(uint32_t sum, uint32_t value) {
    return ((sum << 13 | sum >> 19) ^ value) * 0x9e3779b1u;
}

static uint32_t checksum(const buffer_set *set, size_t index) {
    const uint8_t *next = set->data[index];
    const uint8_t *end = next + crossproof_tensor_size(&set->types[index]);
    uint32_t sum = 1;
    if ((uintptr_t)next % 4 == 0)
        for (; end - next >= 4; next += 4)
            sum = mixed(sum, *(const uint32_t *)next);
    while (next != end)
        sum = mixed(sum, *next++);
    return sum;
}

void crossproof_remember_contents(const buffer_set *set) {
    for (size_t i = 0; i < set->count; i++)
        set->checksums[i] = checksum(set, i);
}

size_t crossproof_find_changed(const buffer_set *set, uint32_t changed[MAX_CHANGED]) {
    size_t count = 0;
    for (size_t i = 0; i < set->count && count < MAX_CHANGED; i++)
        if (checksum(set, i) != set->checksums[i])
            changed[count++] = (uint32_t)i;
    return count;
}
