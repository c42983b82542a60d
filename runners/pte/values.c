#include "values.h"

#include <string.h>

#include "refuse.h"
#include "schema.h"
#include "tensor.h"

#define MAX_BUFFERS 16

/* All else about a value is read from the file when it is wanted, which keeps RAM small. */
typedef struct {
    void *data;
    enum { UNWRITTEN, WRITTEN, CONSTANT } state;
} slot;

static fb_vector values;
static slot *slots;
static uintptr_t plan_start, plan_end;

static uint64_t round_up(uint64_t size) { return (size + 15) & ~(uint64_t)15; }

/* The format reserves buffer 0. */
static uint32_t buffer_size(const pte_method *method, uint32_t buffer) {
    uint64_t size = buffer ? fb_number_at(method->buffer_sizes, buffer, 8) : 0;
    pte_require(size <= INT32_MAX, "the memory plan needs a buffer of more than 2 GiB");
    return (uint32_t)size;
}

static uint64_t buffer_start(const pte_method *method, uint32_t buffer) {
    uint64_t start = round_up((uint64_t)method->values.count * sizeof(slot)) + PTE_MARGIN;
    while (buffer--)
        start += round_up(buffer_size(method, buffer));
    return start;
}

uint64_t pte_measure_values(const pte_method *method) {
    pte_require(method->buffer_sizes.count <= MAX_BUFFERS,
                "a memory plan with more than 15 buffers is not implemented");
    return buffer_start(method, method->buffer_sizes.count) + PTE_MARGIN;
}

void pte_poison(void *data, uint32_t size) {
    uint8_t *bytes = data;
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = i % 4 == 3 ? 0x7f : 0xa5;
}

static void *planned_data(const pte_method *method, uint8_t *memory, fb_table place,
                          uint32_t size) {
    if (fb_has_fields_from(place, PLACE_FIELD_COUNT))
        pte_too_new("memory plan field");
    uint32_t buffer = (uint32_t)fb_number(place, PLACE_BUFFER, 4);
    uint64_t offset = fb_number(place, PLACE_OFFSET_LOW, 4);
    pte_intact(!fb_number(place, PLACE_OFFSET_HIGH, 4) &&
                   offset + size <= buffer_size(method, buffer),
               "a tensor lies outside its planned buffer");
    return memory + buffer_start(method, buffer) + offset;
}

static slot place_tensor(const pte_method *method, uint8_t *memory, fb_table table) {
    pte_tensor tensor;
    pte_parse_tensor(table, &tensor);
    fb_table extra = fb_child(table, TENSOR_EXTRA), place = fb_child(table, TENSOR_PLACE);
    if (fb_number(extra, EXTRA_IS_EXTERNAL, 1))
        pte_refusef("the external constant '%s' is not implemented. Export with the weights in "
                    "the .pte file, not in a .ptd file",
                    fb_string(extra, EXTRA_NAME));
    pte_require(!fb_number(extra, EXTRA_DEVICE, 1), "a tensor on a GPU is not implemented");

    uint32_t size = pte_byte_size(&tensor);
    uint32_t stored = (uint32_t)fb_number(table, TENSOR_DATA_INDEX, 4);
    slot placed = {NULL, UNWRITTEN};
    if (!size) {
        placed.data = memory; /* Any address will do that no planned tensor has. */
        placed.state = WRITTEN;
    } else if (place) {
        placed.data = planned_data(method, memory, place, size);
        if (stored) {
            uint64_t group = fb_number(extra, EXTRA_INITIAL_STATES, 8);
            memcpy(placed.data, pte_initial_state(group, stored, size), size);
            placed.state = WRITTEN;
        }
    } else if (stored) {
        placed.data = (void *)pte_constant_data(stored, size);
        placed.state = CONSTANT;
    }
    pte_intact((uintptr_t)placed.data % pte_element_size(tensor.dtype) == 0,
               "a tensor is misaligned");
    return placed;
}

void pte_place_values(const pte_method *method, uint8_t *memory) {
    values = method->values;
    slots = (void *)memory;
    plan_start = (uintptr_t)(memory + buffer_start(method, 0));
    plan_end = (uintptr_t)(memory + buffer_start(method, method->buffer_sizes.count));
    pte_poison(memory, (uint32_t)pte_measure_values(method));
    for (uint32_t id = 0; id < values.count; id++) {
        pte_value value = pte_value_at(id);
        slot no_memory = {NULL, UNWRITTEN};
        int is_tensor = value.tag == VALUE_TENSOR;
        slots[id] = is_tensor ? place_tensor(method, memory, value.body) : no_memory;
    }
}

int pte_is_planned(const void *data) {
    return (uintptr_t)data >= plan_start && (uintptr_t)data < plan_end;
}

pte_value pte_value_at(uint32_t id) {
    fb_table table = fb_child_at(values, id);
    pte_value value = {(uint32_t)fb_number(table, UNION_TAG, 1), fb_child(table, UNION_BODY)};
    pte_intact(value.tag && value.body, "a value is missing");
    if (value.tag > VALUE_OPTIONAL_TENSOR_LIST)
        pte_too_new("kind of value");
    return value;
}

pte_tensor pte_tensor_at(uint32_t id) {
    pte_value value = pte_value_at(id);
    pte_tensor tensor;
    pte_require(value.tag == VALUE_TENSOR, "a value that must be a tensor is not one");
    pte_parse_tensor(value.body, &tensor);
    tensor.data = slots[id].data;
    return tensor;
}

/* The exporter turns a reshape into a second tensor at the same place, with no instruction. */
static int shares_written_memory(uint32_t id) {
    for (uint32_t other = 0; other < values.count; other++)
        if (slots[other].state == WRITTEN && slots[other].data == slots[id].data)
            return 1;
    return 0;
}

pte_tensor pte_readable(uint32_t id) {
    pte_tensor tensor = pte_tensor_at(id);
    if (slots[id].state == UNWRITTEN) {
        if (!shares_written_memory(id))
            pte_refusef("tensor %lu is read before it is written. If it is a mutable buffer, "
                        "store its initial state: export with InitializedMutableBufferPass",
                        (unsigned long)id);
        slots[id].state = WRITTEN;
    }
    return tensor;
}

pte_tensor pte_writable(uint32_t id) {
    pte_tensor tensor = pte_tensor_at(id);
    pte_intact(tensor.data && slots[id].state != CONSTANT, "a result has no memory to write to");
    return tensor;
}

void pte_mark_written(uint32_t id) {
    if (pte_tensor_at(id).data && slots[id].state == UNWRITTEN)
        slots[id].state = WRITTEN;
}

void *pte_memory_to_supply(uint32_t id) {
    const pte_tensor tensor = pte_tensor_at(id);
    if (!pte_is_planned(tensor.data) || shares_written_memory(id))
        return NULL;
    return tensor.data;
}

void pte_lend_memory(uint32_t id, void *data) {
    if (!pte_tensor_at(id).data)
        slots[id].data = data;
}

void pte_share_memory(uint32_t id, uint32_t owner) {
    pte_tensor view = pte_tensor_at(id), base = pte_readable(owner);
    pte_intact(view.dtype == base.dtype && view.count == base.count, "a view differs in size");
    slots[id] = slots[owner];
}
