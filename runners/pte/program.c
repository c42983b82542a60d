#include "program.h"

#include <string.h>

#include "refuse.h"
#include "schema.h"

/* Positions in the file. The extended header is there only if the file has segments. */
enum {
    IDENTIFIER_AT = 4,
    EXTENDED_HEADER_AT = 8,
    HEADER_LENGTH_AT = 12,
    FLATBUFFER_SIZE_AT = 16,
    SEGMENTS_START_AT = 24,
    SEGMENTS_SIZE_AT = 32,
    SHORTEST_HEADER = 24
};

typedef struct {
    const uint8_t *start;
    uint32_t size;
} span;

static const uint8_t *file_start;
static span segment_data;
static fb_table program;

static span part_of(span whole, uint64_t offset, uint64_t size) {
    pte_intact(offset <= whole.size && size <= whole.size - offset,
               "stored data runs past its end");
    span part = {whole.start + offset, (uint32_t)size};
    return part;
}

/* Both markers are two letters and a two-digit version. */
static int has_marker(const uint8_t *bytes, const char *letters) {
    return !memcmp(bytes, letters, 2) && bytes[2] >= '0' && bytes[2] <= '9' && bytes[3] >= '0' &&
           bytes[3] <= '9';
}

static void read_extended_header(span file) {
    if (memcmp(file.start + EXTENDED_HEADER_AT, "eh00", 4))
        pte_too_new("header version");
    uint64_t length = fb_read(HEADER_LENGTH_AT, 4);
    uint64_t start = fb_read(SEGMENTS_START_AT, 8);
    span flatbuffer = part_of(file, 0, fb_read(FLATBUFFER_SIZE_AT, 8));
    pte_intact(length >= SHORTEST_HEADER && EXTENDED_HEADER_AT + length <= flatbuffer.size &&
                   (!start || start >= flatbuffer.size),
               "its header contradicts itself");
    if (start) {
        int states_size = length >= SHORTEST_HEADER + 8;
        segment_data =
            part_of(file, start, states_size ? fb_read(SEGMENTS_SIZE_AT, 8) : file.size - start);
    }
    fb_open(flatbuffer.start, flatbuffer.size);
}

static span segment(uint32_t index) {
    fb_table entry = fb_child_at(fb_items(program, PROGRAM_SEGMENTS, 4), index);
    return part_of(segment_data, fb_number(entry, SEGMENT_OFFSET, 8),
                   fb_number(entry, SEGMENT_SIZE, 8));
}

static fb_table find_method(const char *name) {
    fb_vector methods = fb_items(program, PROGRAM_METHODS, 4);
    pte_intact(methods.count, "it has no method");
    for (uint32_t i = 0; i < methods.count; i++) {
        fb_table method = fb_child_at(methods, i);
        const char *found = fb_string(method, METHOD_NAME);
        if (!name || !strcmp(name, found))
            return method;
    }
    crossproof_fail("the .pte file has no method '%s'. It has:", name);
    for (uint32_t i = 0; i < methods.count; i++)
        crossproof_fail("  %s", fb_string(fb_child_at(methods, i), METHOD_NAME));
    pte_abandon();
}

void pte_open_program(const uint8_t *bytes, size_t size, const char *name, pte_method *method) {
    static const char lfs_marker[] = "version https://git-lfs";
    if (size >= sizeof lfs_marker && !memcmp(bytes, lfs_marker, sizeof lfs_marker - 1))
        pte_refuse("the model is a Git LFS pointer. Run `git lfs pull`");
    pte_require(size >= HEADER_LENGTH_AT && has_marker(bytes + IDENTIFIER_AT, "ET"),
                "the model is not a .pte file: it has no ET12 marker");
    pte_require(size <= INT32_MAX, "the .pte file is over the limit of 2 GiB");
    if (memcmp(bytes + IDENTIFIER_AT, "ET12", 4))
        pte_too_new("marker in place of ET12");

    span file = {bytes, (uint32_t)size};
    file_start = bytes;
    segment_data = part_of(file, 0, 0);
    fb_open(file.start, file.size);
    if (has_marker(bytes + EXTENDED_HEADER_AT, "eh"))
        read_extended_header(file);
    program = fb_root();
    if (fb_number(program, PROGRAM_VERSION, 4))
        pte_too_new("schema version");
    for (uint32_t i = fb_items(program, PROGRAM_SEGMENTS, 4).count; i--;)
        segment(i);

    fb_table table = find_method(name);
    fb_vector chains = fb_items(table, METHOD_CHAINS, 4);
    if (chains.count != 1)
        pte_too_new("number of instruction chains");
    method->instructions = fb_items(fb_child_at(chains, 0), CHAIN_INSTRUCTIONS, 4);
    method->values = fb_items(table, METHOD_VALUES, 4);
    method->inputs = fb_items(table, METHOD_INPUTS, 4);
    method->outputs = fb_items(table, METHOD_OUTPUTS, 4);
    method->operators = fb_items(table, METHOD_OPERATORS, 4);
    method->delegates = fb_items(table, METHOD_DELEGATES, 4);
    method->buffer_sizes = fb_items(table, METHOD_BUFFER_SIZES, 8);
}

static const void *piece(fb_table pieces, uint32_t index, uint32_t size) {
    uint64_t offset = fb_number_at(fb_items(pieces, PIECES_OFFSETS, 8), index, 8);
    return part_of(segment((uint32_t)fb_number(pieces, PIECES_SEGMENT, 4)), offset, size).start;
}

const void *pte_constant_data(uint32_t index, uint32_t size) {
    /* Exporters before September 2024 kept constants inside the flatbuffer. */
    fb_vector inline_constants = fb_items(program, PROGRAM_INLINE_CONSTANTS, 4);
    if (!inline_constants.count)
        return piece(fb_child(program, PROGRAM_CONSTANTS), index, size);
    fb_vector bytes = fb_items(fb_child_at(inline_constants, index), ONLY_FIELD, 1);
    span stored = {file_start + bytes.at, bytes.count};
    return part_of(stored, 0, size).start;
}

const void *pte_initial_state(uint64_t group, uint32_t index, uint32_t size) {
    fb_vector groups = fb_items(program, PROGRAM_INITIAL_STATES, 4);
    pte_intact(group < groups.count, "a tensor's initial state is missing");
    return piece(fb_child_at(groups, (uint32_t)group), index, size);
}
