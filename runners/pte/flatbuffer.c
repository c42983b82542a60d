#include "flatbuffer.h"

#include "refuse.h"

static const uint8_t *buffer;
static uint32_t buffer_size;

void fb_open(const uint8_t *bytes, uint32_t size) {
    buffer = bytes;
    buffer_size = size;
}

static void require_inside(uint32_t at, uint32_t length) {
    pte_intact(at <= buffer_size && length <= buffer_size - at, "an offset leads past its end");
}

static uint32_t read_word(uint32_t at, uint32_t width) {
    uint32_t value = 0;
    require_inside(at, width);
    while (width--)
        value = value << 8 | buffer[at + width];
    return value;
}

uint64_t fb_read(uint32_t at, uint32_t width) {
    uint64_t low = read_word(at, width < 4 ? width : 4);
    return width <= 4 ? low : low | (uint64_t)read_word(at + 4, 4) << 32;
}

static uint32_t follow(uint32_t at) {
    uint32_t offset = read_word(at, 4);
    require_inside(at, offset);
    pte_intact(offset && offset % 4 == 0, "an offset is zero or misaligned");
    return at + offset;
}

/* The distance is signed, and unsigned subtraction wraps to the same place. */
static uint32_t vtable_of(fb_table table) { return table - read_word(table, 4); }

static uint32_t field_count(uint32_t vtable) {
    uint32_t size = read_word(vtable, 2);
    require_inside(vtable, size);
    pte_intact(size >= 4 && size % 2 == 0, "a table's layout has an impossible size");
    return size / 2 - 2;
}

/* Returns 0 for a field that is not set. The vtable's word for the table's size means nothing:
 * tables of other sizes may share it. */
static uint32_t find_field(fb_table table, uint32_t field) {
    if (!table)
        return 0;
    uint32_t vtable = vtable_of(table);
    uint32_t offset = field < field_count(vtable) ? read_word(vtable + 4 + 2 * field, 2) : 0;
    if (!offset)
        return 0;
    pte_intact(offset >= 4, "a field lies outside its table");
    return table + offset;
}

static uint32_t find_item(fb_vector vector, uint32_t index, uint32_t width) {
    pte_intact(index < vector.count, "an index is past the end of its list");
    return vector.at + index * width;
}

fb_table fb_root(void) { return follow(0); }

uint64_t fb_number(fb_table table, uint32_t field, uint32_t width) {
    uint32_t at = find_field(table, field);
    return at ? fb_read(at, width) : 0;
}

uint64_t fb_number_at(fb_vector vector, uint32_t index, uint32_t width) {
    return fb_read(find_item(vector, index, width), width);
}

fb_table fb_child(fb_table table, uint32_t field) {
    uint32_t at = find_field(table, field);
    return at ? follow(at) : 0;
}

fb_table fb_child_at(fb_vector vector, uint32_t index) {
    return follow(find_item(vector, index, 4));
}

fb_vector fb_items(fb_table table, uint32_t field, uint32_t width) {
    fb_vector vector = {0, 0};
    uint32_t at = fb_child(table, field);
    if (at) {
        vector.count = read_word(at, 4);
        vector.at = at + 4;
        pte_intact(vector.count <= (buffer_size - vector.at) / width, "a list runs past its end");
    }
    return vector;
}

const char *fb_string(fb_table table, uint32_t field) {
    fb_vector text = fb_items(table, field, 1);
    if (!text.at)
        return "";
    pte_intact(!read_word(text.at + text.count, 1), "a name has the wrong length");
    return (const char *)buffer + text.at;
}

int fb_has_fields_from(fb_table table, uint32_t first) {
    uint32_t count = table ? field_count(vtable_of(table)) : 0;
    for (uint32_t field = first; field < count; field++)
        if (find_field(table, field))
            return 1;
    return 0;
}
