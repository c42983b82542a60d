/* Stands in for the harness, and feeds the interpreter mutated models under the sanitizers.
 *
 *     driver SEED ROUNDS FILE...
 *
 * Prints how many mutants were refused at load, refused while running, and run to the end.
 */
#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "tensor.h"

#define MEMORY_LIMIT ((size_t)1 << 18)
#define MAX_BLOCKS 4096

enum { REFUSED_AT_LOAD, REFUSED_IN_RUN, RAN };

int crossproof_tracing = 1;

volatile uint32_t *crossproof_layer_slot(void) {
    static volatile uint32_t layer;
    return &layer;
}

/* The driver lends buffers of its own all the same, whose bounds the sanitizer knows. */
void crossproof_supply_buffers(void *const *inputs, void *const *outputs) {
    (void)inputs, (void)outputs;
}

static uint64_t random_state;
static int explained;
static void *blocks[MAX_BLOCKS];
static int block_count;
static uint8_t *model;
static size_t model_size;

static uint32_t random_below(size_t bound) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random_state >> 32) % bound);
}

static void die(const char *why) {
    fprintf(stderr, "%s\n", why);
    abort();
}

/* Of exactly this size, and freed after the mutant. NULL if it asks for too much. */
static void *allocate(size_t size) {
    if (size > MEMORY_LIMIT || block_count == MAX_BLOCKS)
        return NULL;
    return blocks[block_count++] = malloc(size);
}

int crossproof_fail(const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return explained = 1;
}

void *crossproof_arena(size_t size) { return allocate(size); }

size_t crossproof_tensor_size(const crossproof_tensor_type *type) {
    size_t size = pte_element_size(type->dtype);
    for (uint32_t axis = 0; axis < type->rank; axis++)
        size *= type->shape[axis];
    return size;
}

void crossproof_trace(uint32_t tensor, const crossproof_tensor_type *type, const void *data) {
    (void)tensor;
    if (__asan_region_is_poisoned((void *)data, crossproof_tensor_size(type)))
        die("a traced tensor lies outside its memory");
}

/* To AddressSanitizer the plan is one block and the file another, so a kernel could stray from
 * tensor to tensor unseen. These wrappers leave open only the tensors that a layer asks for. */
static uint8_t *plan;
static size_t plan_size;

void __real_pte_place_values(const pte_method *method, uint8_t *memory);
void __wrap_pte_place_values(const pte_method *method, uint8_t *memory) {
    pte_method without_buffers = *method;
    without_buffers.buffer_sizes.count = 0;
    plan = memory + pte_measure_values(&without_buffers) - PTE_MARGIN;
    plan_size = (size_t)(memory + pte_measure_values(method) - plan);
    __real_pte_place_values(method, memory);
}

void __real_pte_open_call(pte_call *call, fb_table instruction);
void __wrap_pte_open_call(pte_call *call, fb_table instruction) {
    ASAN_POISON_MEMORY_REGION(plan, plan_size);
    __real_pte_open_call(call, instruction);
}

static pte_tensor opened(pte_tensor tensor) {
    uintptr_t offset = (uintptr_t)tensor.data - (uintptr_t)plan;
    if (offset < plan_size && pte_byte_size(&tensor) <= plan_size - offset)
        ASAN_UNPOISON_MEMORY_REGION(tensor.data, pte_byte_size(&tensor));
    return tensor;
}

pte_tensor __real_pte_readable(uint32_t id), __real_pte_writable(uint32_t id);
pte_tensor __wrap_pte_readable(uint32_t id) { return opened(__real_pte_readable(id)); }
pte_tensor __wrap_pte_writable(uint32_t id) { return opened(__real_pte_writable(id)); }

const void *__real_pte_constant_data(uint32_t index, uint32_t size);
const void *__wrap_pte_constant_data(uint32_t index, uint32_t size) {
    const void *stored = __real_pte_constant_data(index, size);
    void *copy = (uintptr_t)stored % 8 ? NULL : allocate(size);
    return copy ? memcpy(copy, stored, size) : stored;
}

/* Most of a model's structure is small 32-bit numbers: sizes, axes and positions in lists. */
static void mutate_word(size_t region) {
    static const uint32_t extremes[] = {0xffffffff, 0xfffffffe, 0x7fffffff, 0x80000000,
                                        0x7fff,     0x10000,    0x8000000,  0x7fc00000};
    uint8_t *at = model + random_below(region / 4) * 4;
    uint32_t word;
    memcpy(&word, at, 4);
    switch (random_below(6)) {
    case 0: word = random_below(9); break;
    case 1: word += random_below(5) - 2; break;
    case 2: word += 4 * (random_below(17) - 8); break;
    case 3: word = extremes[random_below(sizeof extremes / sizeof *extremes)]; break;
    case 4: word ^= 1u << random_below(32); break;
    default: word = (word & 0xffffff) | random_below(16) << 24; /* A dtype, or a union's tag. */
    }
    memcpy(at, &word, 4);
}

/* Changing one length alone rarely gets past the shape checks, so change it in many places. */
static void replace_number(size_t region) {
    uint32_t from = 1 + random_below(9), to = random_below(from + 2);
    for (size_t at = 4; at + 4 <= region; at += 4)
        if (!memcmp(model + at, &from, 4) && (from > 4 || !random_below(24)))
            memcpy(model + at, &to, 4);
}

static void mutate(const uint8_t *original, size_t size) {
    uint32_t structure = (uint32_t)size; /* The rest is weights. */
    if (!memcmp(original + 8, "eh00", 4))
        memcpy(&structure, original + 16, 4);
    model_size = random_below(50) ? size : random_below(size);
    model = memcpy(malloc(model_size), original, model_size);
    for (uint32_t left = 1 + random_below(3); model_size == size && left; left--) {
        if (random_below(8))
            mutate_word(random_below(8) ? structure : size);
        else
            replace_number(structure);
    }
}

static void **buffers_for(const crossproof_tensor_type *types, size_t count) {
    void **buffers = allocate(count * sizeof *buffers);
    for (size_t i = 0; buffers && i < count; i++) {
        size_t size = crossproof_tensor_size(&types[i]);
        if (!(buffers[i] = allocate(size)))
            return NULL;
        memset(buffers[i], 0, size);
        for (size_t k = 0; types[i].dtype == CROSSPROOF_FLOAT32 && k < size / 4; k++)
            ((float *)buffers[i])[k] = (float)random_below(2001) / 1000 - 1;
    }
    return buffers;
}

static int try_model(void) {
    crossproof_request request = {model, model_size, NULL};
    crossproof_signature signature;
    explained = 0;
    int outcome = REFUSED_AT_LOAD, status = crossproof_engine_open(&request, &signature);
    if (!status) {
        void **inputs = buffers_for(signature.inputs, signature.input_count);
        void **outputs = buffers_for(signature.outputs, signature.output_count);
        if (inputs && outputs) {
            status = crossproof_engine_run(inputs, outputs);
            outcome = status ? REFUSED_IN_RUN : RAN;
        }
    }
    if (!status != !explained)
        die("a refusal gave no reason, or a reason came with no refusal");
    while (block_count)
        free(blocks[--block_count]);
    return outcome;
}

static void keep_mutant(void) {
    FILE *file = fopen("crash.pte", "wb");
    if (file) {
        fwrite(model, 1, model_size, file);
        fclose(file);
    }
}

int main(int argc, char **argv) {
    static uint8_t original[1 << 20];
    long counts[3] = {0};
    __sanitizer_set_death_callback(keep_mutant);
    for (int i = 3; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            die("cannot open a model");
        size_t size = fread(original, 1, sizeof original, file);
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        random_state = strtoull(argv[1], NULL, 10) * 1000003 + size;
        for (long round = atol(argv[2]); round > 0; round--) {
            mutate(original, size);
            counts[try_model()]++;
            free(model);
        }
    }
    printf("%ld %ld %ld\n", counts[REFUSED_AT_LOAD], counts[REFUSED_IN_RUN], counts[RAN]);
    return 0;
}
