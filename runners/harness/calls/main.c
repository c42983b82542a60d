/* Takes the place of the harness's main for a library whose functions a test calls.
 *
 * It obeys the requests in --inputs, which crossproof/calls/requests.py writes. That is a pipe
 * during a test, and a file in a replay.
 */
#include <stdio.h>
#include <string.h>

#include "../harness.h"
#include "crossproof_calls.h"

enum { RESERVE = 64, GUARD, RELEASE, WRITE, POINT, CALL, CHECK, READ, METRICS, ANSWER };
enum { MAX_RESERVATIONS = 250, IN_SYMBOLS = 254, ABSOLUTE = 255, NAME_SIZE = 64 };

/* An address, told in a way that holds in any run of the image. */
typedef struct {
    uint32_t base; /* A reservation's index, IN_SYMBOLS or ABSOLUTE. */
    uint32_t band; /* For GUARD and CHECK, the size of the guard on either side. */
    uint64_t offset;
} location;

typedef struct {
    uint32_t kind, length, size, index;
    location at;
} request;

int crossproof_tracing;
crossproof_function crossproof_callee;
unsigned char *crossproof_frame;

static int requests;
static uint8_t *reservations[MAX_RESERVATIONS];
static size_t reservation_count, tensor_count;
static crossproof_usage usage;
static uint64_t cycles;

static bool take(void *data, size_t size) {
    return crossproof_read_all(requests, data, size) ||
           crossproof_complain("the requests stop before their end marker");
}

static uint8_t *symbol_address(const crossproof_symbol *symbol) {
    return symbol->is_indirect ? *(uint8_t *const *)symbol->address : (uint8_t *)symbol->address;
}

static uint8_t *address_of(location at) {
    if (at.base == IN_SYMBOLS && at.offset < crossproof_symbol_count)
        return symbol_address(&crossproof_symbols[at.offset]);
    const uintptr_t base = at.base < reservation_count ? (uintptr_t)reservations[at.base] : 0;
    return (uint8_t *)(base + (uintptr_t)at.offset);
}

static bool reserve(size_t size) {
    if (reservation_count == MAX_RESERVATIONS)
        return crossproof_complain("out of memory: the arguments are in too many pieces");
    uint8_t *start = reservations[reservation_count++] = crossproof_reserve(size, "an argument");
    if (start && crossproof_platform_forbid)
        crossproof_platform_forbid(start, size, true);
    crossproof_write_metric("reserved", (uintptr_t)start);
    return start != NULL;
}

static crossproof_region region_of(const request *asked) {
    return (crossproof_region){"array", asked->index, asked->size, NULL, address_of(asked->at), NULL};
}

/* Each band has its own bytes, so that copying from one into another shows. None is 0, 1 or 0xff.
 * The bands are wider than an engine's, so they go a word at a time. */
static uint32_t pattern_of(const crossproof_region *region, bool after) {
    const uint32_t noise = ((uint32_t)region->index * 2 + after + 1) * 0x9e3779b1u;
    return (noise & 0x7f7f7f7fu) + 0x42424242u;
}

static uint8_t byte_at(const volatile uint8_t *place, uint32_t pattern) {
    return (uint8_t)(pattern >> (uintptr_t)place % 4 * 8);
}

static void paint(volatile uint8_t *next, size_t size, uint32_t pattern) {
    for (const volatile uint8_t *end = next + size; next < end;) {
        for (; (uintptr_t)next % 4 == 0 && end - next >= 4; next += 4)
            *(volatile uint32_t *)next = pattern;
        if (next < end) {
            *next = byte_at(next, pattern);
            next++;
        }
    }
}

static const uint8_t *find_damage(const uint8_t *next, size_t size, uint32_t pattern) {
    for (const uint8_t *end = next + size; next < end; next++) {
        if ((uintptr_t)next % 4 == 0)
            while (end - next > 4 && *(const volatile uint32_t *)next == pattern)
                next += 4;
        if (*next != byte_at(next, pattern))
            return next;
    }
    return NULL;
}

static uint8_t *band_of(const crossproof_region *region, size_t band, bool after) {
    return after ? region->data + region->size : region->data - band;
}

/* A sanitizer sees nothing of assembly or of a prebuilt library, so the guards are always there. */
static void guard(const crossproof_region *region, size_t band) {
    if (crossproof_platform_forbid)
        crossproof_platform_forbid(region->data, region->size, false);
    for (int after = 0; after <= 1; after++)
        paint(band_of(region, band, after), band, pattern_of(region, after));
}

static bool check(const crossproof_region *region, size_t band) {
    char name[NAME_SIZE + 1] = "";
    if (!take(name, NAME_SIZE))
        return false;
    for (int after = 1; after >= 0; after--) {
        const uint8_t *damage =
            find_damage(band_of(region, band, after), band, pattern_of(region, after));
        if (damage)
            crossproof_report_overrun(region, name, after ? "after" : "before", damage);
    }
    return true;
}

static bool point(uint8_t *slot) {
    location target;
    if (!take(&target, sizeof target))
        return false;
    const uint8_t *address = address_of(target);
    memcpy(slot, &address, sizeof address); /* The slot may be in a packed struct. */
    return true;
}

static int measure(int (*work)(void)) {
    const char *why_not;
    usage = (crossproof_usage){CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED};
    const int result = crossproof_platform_measure(work, &usage);
    cycles = crossproof_platform_cycles ? crossproof_platform_cycles(&why_not) : CROSSPROOF_UNMEASURED;
    return result;
}

static uint64_t less(uint64_t figure, uint64_t part) {
    if (figure == CROSSPROOF_UNMEASURED || part == CROSSPROOF_UNMEASURED)
        return CROSSPROOF_UNMEASURED;
    return figure > part ? figure - part : 0;
}

static int nothing(void) { return 0; }

static void calibrate(crossproof_thunk *thunk) {
    measure(nothing);
    const uint64_t own_instructions = usage.instructions, own_cycles = cycles;
    crossproof_callee = (crossproof_function)nothing;
    measure(thunk->call);
    *thunk = (crossproof_thunk){thunk->call, true, less(usage.instructions, own_instructions),
                                less(cycles, own_cycles)};
}

static bool call(size_t index, uint8_t *frame) {
    crossproof_thunk *thunk = index < crossproof_symbol_count ? crossproof_symbols[index].thunk : NULL;
    if (!thunk)
        return crossproof_complain("the image has no function %lu", (unsigned long)index);
    crossproof_frame = frame;
    if (crossproof_platform_progress && !thunk->is_calibrated)
        calibrate(thunk);
    crossproof_callee = (crossproof_function)(uintptr_t)symbol_address(&crossproof_symbols[index]);
    if (measure(thunk->call) != 0)
        return crossproof_complain("it takes or returns a packed or specially aligned struct by "
                                   "value. Call it through a function that takes a pointer");
    usage.instructions = less(usage.instructions, thunk->instructions);
    cycles = less(cycles, thunk->cycles);
    fflush(stdout);
    return true;
}

static bool report_tensor(const uint8_t *data) {
    crossproof_tensor_type type;
    if (!take(&type, sizeof type))
        return false;
    if (crossproof_tensor_size(&type) == SIZE_MAX)
        return crossproof_complain("a request has an impossible type");
    crossproof_write_tensor(RECORD_TENSOR, (uint32_t)tensor_count++, &type, data);
    return true;
}

static void report_metrics(void) {
    crossproof_write_metric("instructions", usage.instructions);
    crossproof_write_metric("cycles", cycles);
    crossproof_write_metric("stack", usage.stack);
    crossproof_write_metric("heap", usage.heap);
}

static bool answer(void) {
    const size_t count = tensor_count;
    tensor_count = 0;
    return crossproof_restart_stream(count);
}

static bool obey(const request *asked) {
    const crossproof_region region = region_of(asked);
    switch (asked->kind) {
    case RESERVE:
        return reserve(region.size);
    case GUARD:
        guard(&region, asked->at.band);
        return true;
    case RELEASE:
        if (crossproof_platform_forbid)
            crossproof_platform_forbid(region.data, region.size, true);
        return true;
    case WRITE:
        return take(region.data, region.size);
    case POINT:
        return point(region.data);
    case CALL:
        return call(region.index, region.data);
    case CHECK:
        return check(&region, asked->at.band);
    case READ:
        return report_tensor(region.data);
    case METRICS:
        report_metrics();
        return true;
    case ANSWER:
        return answer();
    default:
        return crossproof_complain("request %lu is unknown", (unsigned long)asked->kind);
    }
}

int main(int argc, char **argv) {
    runner_options options;
    char magic[STREAM_MAGIC_SIZE];
    if (!crossproof_parse_options(argc, argv, &options))
        return STATUS_USAGE;
    if (!options.inputs || !options.outputs)
        return crossproof_complain("a library needs --inputs and --outputs"), STATUS_USAGE;
    if (!crossproof_start_stream(options.outputs) ||
        (requests = crossproof_open_file(options.inputs, false)) < 0 || !take(magic, sizeof magic))
        return STATUS_USAGE;
    /* Only the end marker is shorter than a request. */
    for (request asked = {0};; asked.kind = 0) {
        const bool is_whole = crossproof_read_all(requests, &asked, sizeof asked);
        if (asked.kind == RECORD_END)
            return crossproof_finish_stream(tensor_count) ? STATUS_OK : STATUS_USAGE;
        if (!is_whole)
            return crossproof_complain("the requests stop before their end marker"), STATUS_USAGE;
        if (!obey(&asked))
            return STATUS_ENGINE;
    }
}
