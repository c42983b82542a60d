/* The heap under --inspect: each block has a red zone on either side, starts out full of noise,
 * and is not used again soon after it is freed. This is for code that only the target compiles,
 * which the sanitizers on the host never see. */
#include "bare_metal.h"

enum { RED_ZONE = 64, QUARANTINE_SIZE = 256 << 10, RED = 0xbd, FREED = 0xdd };

/* Lies just before the first red zone. */
typedef struct record {
    struct record *older, *newer;
    void *block;
    size_t size;
    uintptr_t site;
    const struct record *self; /* Null once it is freed. */
} record;

typedef struct {
    record *oldest, *newest;
    size_t bytes;
} record_list;

static record_list live, quarantined;
static bool is_guarded;

static uint8_t *data_of(record *entry) { return (uint8_t *)(entry + 1) + RED_ZONE; }
static record *record_of(void *memory) { return (record *)((uint8_t *)memory - RED_ZONE) - 1; }

static void append(record_list *list, record *entry) {
    entry->older = list->newest;
    entry->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = entry;
    list->newest = entry;
    list->bytes += entry->size;
}

static void take_out(record_list *list, record *entry) {
    *(entry->older ? &entry->older->newer : &list->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &list->newest) = entry->older;
    list->bytes -= entry->size;
}

static void fill(volatile uint8_t *bytes, size_t size, uint8_t value) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = value;
}

static void expect(record *entry, const uint8_t *bytes, size_t size, uint8_t value,
                   const char *cause) {
    for (size_t i = 0; is_guarded && i < size; i++)
        if (bytes[i] != value)
            crossproof_report_fault(
                &(crossproof_fault){.cause = cause, .pc = entry->site - 2, .address = entry->size});
}

static void check_red_zones(record *entry) {
    expect(entry, data_of(entry) + entry->size, RED_ZONE, RED, "heap-overrun");
    expect(entry, data_of(entry) - RED_ZONE, RED_ZONE, RED, "heap-overrun");
}

static void check_untouched(record *entry) {
    expect(entry, data_of(entry), entry->size, FREED, "write-after-free");
}

static void *allocate(size_t size, size_t alignment, uintptr_t return_address) {
    if (size > SIZE_MAX / 4 || alignment > SIZE_MAX / 4 || (alignment & (alignment - 1)))
        return crossproof_allocate(size, alignment, return_address); /* Which refuses it. */
    const size_t grain = alignment > 8 ? alignment : 8;
    const size_t lead = (sizeof(record) + RED_ZONE + grain - 1) & -grain;
    uint8_t *block = crossproof_allocate(lead + size + RED_ZONE, alignment, return_address);
    if (!block)
        return NULL;
    uint8_t *data = block + lead;
    record *entry = record_of(data);
    *entry = (record){.block = block, .size = size, .site = return_address, .self = entry};
    append(&live, entry);
    fill(data - RED_ZONE, RED_ZONE, RED);
    fill(data + size, RED_ZONE, RED);
    for (size_t i = 0; is_guarded && i < size; i++)
        data[i] = (uint8_t)(0x41 + (i * 37 + (i >> 3)) % 64);
    return data;
}

static bool owns(void *memory) {
    record *entry = record_of(memory);
    return is_between((uintptr_t)entry, crossproof_free_start, crossproof_grow_heap(0)) &&
           (uintptr_t)entry % sizeof(void *) == 0 && entry->self == entry;
}

static size_t size_of(void *memory) { return record_of(memory)->size; }

static void release(void *memory) {
    static size_t held;
    record *entry = record_of(memory);
    check_red_zones(entry);
    take_out(&live, entry);
    entry->self = NULL;
    fill(memory, is_guarded ? entry->size : 0, FREED);
    append(&quarantined, entry);
    held += entry->size + 2 * RED_ZONE;
    while (held > QUARANTINE_SIZE && quarantined.oldest != entry) {
        record *oldest = quarantined.oldest;
        check_untouched(oldest);
        take_out(&quarantined, oldest);
        held -= oldest->size + 2 * RED_ZONE;
        crossproof_release(oldest->block);
    }
}

void crossproof_platform_inspect_heap(bool with_guards) {
    static const crossproof_heap_inspector inspector = {allocate, owns, size_of, release};
    is_guarded = with_guards;
    crossproof_inspector = &inspector;
}

void crossproof_platform_check_heap(crossproof_heap_use *use) {
    for (record *entry = live.oldest; is_guarded && entry; entry = entry->newer)
        check_red_zones(entry);
    for (record *entry = quarantined.oldest; is_guarded && entry; entry = entry->newer)
        check_untouched(entry);
    use->bytes = live.bytes + crossproof_sbrk_size();
    use->site = live.newest ? live.newest->site : 0;
}
