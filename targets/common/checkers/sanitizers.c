/* The platform of a host build with AddressSanitizer. A crash is reported as in any host build. */
#define _GNU_SOURCE
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../posix/posix.h"

/* Poisoned on either side of a reservation, for an access that is a whole row or plane out. */
enum { MARGIN = 1 << 20, MAX_REGIONS = 4096 };

size_t __sanitizer_get_current_allocated_bytes(void);

static const crossproof_region *regions[MAX_REGIONS];
static size_t region_count;

extern char crossproof_stack_size[]; /* A number, from the linker's command line. */
extern char __executable_start[], etext[];
static const char *stack_bottom, *stack_top;

/* crossproof reads the addresses itself. A leak is told by growth, and not by what is left. */
const char *__asan_default_options(void) {
    return "halt_on_error=0:symbolize=0:detect_leaks=0:print_legend=0:color=never:"
           "detect_stack_use_after_return=1:allocator_may_return_null=1:detect_odr_violation=0:"
           "alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:quarantine_size_mb=64";
}

const char *__ubsan_default_options(void) { return "print_stacktrace=1:symbolize=0:color=never"; }

static uintptr_t distance(const crossproof_region *region, uintptr_t address) {
    uintptr_t first = (uintptr_t)region->data, end = first + region->size;
    return address < first ? first - address : address >= end ? address - end + 1 : 0;
}

/* The sanitizer knows only that the address was poisoned. This says whose it was. */
void __asan_on_error(void) {
    const uintptr_t address = (uintptr_t)__asan_get_report_address();
    for (size_t i = 0; i < region_count; i++) {
        const crossproof_region *region = regions[i];
        if (distance(region, address) < MARGIN)
            dprintf(2, "\ncrossproof-region: role=%s index=%zu size=%zu offset=%td\n", region->role,
                    region->index, region->size, (ptrdiff_t)(address - (uintptr_t)region->data));
    }
}

bool crossproof_is_below_stack(uintptr_t address) {
    return stack_bottom && (uintptr_t)stack_bottom - address < UINT32_MAX;
}

void crossproof_note_engine_stack(uintptr_t sp) {
    if (stack_bottom && (uintptr_t)stack_top - sp < UINT32_MAX)
        crossproof_note_stack(sp, stack_bottom, stack_top, __executable_start, etext);
}

int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage) {
    (void)usage;
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0) {
        const rlim_t wanted = (rlim_t)crossproof_stack_size;
        stack.rlim_cur = stack.rlim_max < wanted ? stack.rlim_max : wanted;
        setrlimit(RLIMIT_STACK, &stack);
        stack_top = __builtin_frame_address(0);
        stack_bottom = stack_top - (stack.rlim_cur - stack.rlim_cur / 16); /* Some is in use. */
    }
    crossproof_sample_positions(true);
    const int result = work();
    crossproof_sample_positions(false);
    return result;
}

void *crossproof_platform_reserve(size_t size, size_t *available) {
    char *memory = MAP_FAILED;
    if (size < SIZE_MAX / 2)
        memory = mmap(NULL, size + 2 * MARGIN, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        *available = SIZE_MAX;
        return NULL;
    }
    const size_t margin = region_count < 64 ? MARGIN : 4096; /* Poison takes memory too. */
    __asan_poison_memory_region(memory + MARGIN - margin, margin);
    __asan_poison_memory_region(memory + MARGIN + size, margin);
    return memory + MARGIN;
}

bool crossproof_platform_watch(const crossproof_region *region) {
    if (region_count < MAX_REGIONS)
        regions[region_count++] = region;
    uint8_t *end = region->data + region->size;
    __asan_poison_memory_region(region->start, (size_t)(region->data - region->start));
    __asan_poison_memory_region(end, (size_t)(region->end - end) + 8);
    return true;
}

void crossproof_platform_protect(void *data, size_t size, bool is_read_only) {
    const size_t into_page = (uintptr_t)data % (size_t)getpagesize();
    mprotect((char *)data - into_page, size + into_page, PROT_READ | (is_read_only ? 0 : PROT_WRITE));
}

void crossproof_platform_forbid(void *data, size_t size, bool is_forbidden) {
    (is_forbidden ? __asan_poison_memory_region : __asan_unpoison_memory_region)(data, size);
}

void crossproof_platform_check_heap(crossproof_heap_use *use) {
    use->bytes = __sanitizer_get_current_allocated_bytes();
}
