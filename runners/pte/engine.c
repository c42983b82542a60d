/* Loads a method of a .pte file and runs its instructions in order. */
#include <string.h>

#include "call.h"
#include "refuse.h"
#include "registry.h"
#include "schema.h"
#include "tensor.h"
#include "watch.h"

static pte_method method;
static pte_binding *bindings; /* One for each of the method's operators. */
static const char *running;   /* The current layer's operator, for a refusal to name. */

static uint32_t id_at(fb_vector ids, uint32_t index) {
    return (uint32_t)fb_number_at(ids, index, 4);
}

static void describe(fb_vector ids, const char *role, crossproof_tensor_type *types) {
    for (uint32_t i = 0; i < ids.count; i++) {
        if (pte_value_at(id_at(ids, i)).tag != VALUE_TENSOR)
            pte_refusef("%s %lu is not a tensor, which is not implemented. Export it as a tensor",
                        role, (unsigned long)i);
        pte_tensor tensor = pte_tensor_at(id_at(ids, i));
        types[i] = pte_type_of(&tensor);
    }
}

/* The plan's own places for some inputs or outputs, or NULL if the harness must have them all. */
static void *const *planned_buffers(fb_vector ids, void **buffers) {
    for (uint32_t i = 0; i < ids.count; i++)
        if (!(buffers[i] = pte_memory_to_supply(id_at(ids, i))))
            return NULL;
    return buffers;
}

/* Inlined beside setjmp, their variables would look to the compiler as if longjmp lost them. */
#ifdef __GNUC__
#define NOT_INLINED __attribute__((noinline))
#else
#define NOT_INLINED
#endif

NOT_INLINED static void load(const crossproof_request *request, crossproof_signature *signature) {
    pte_require(request->model, "this runner needs a model: give --model_path=FILE.pte");
    pte_open_program(request->model, request->model_size, request->method, &method);
    pte_require_runnable(&method);
    pte_require(method.outputs.count, "the method has no output");

    /* One request, so that a shortfall states the whole need. */
    uint64_t bindings_at = pte_measure_values(&method);
    uint64_t buffers_at = bindings_at + (uint64_t)method.operators.count * sizeof *bindings;
    uint64_t count = (uint64_t)method.inputs.count + method.outputs.count;
    uint64_t types_at = buffers_at + count * sizeof(void *);
    uint64_t size = types_at + count * sizeof(crossproof_tensor_type);
    if (size > INT32_MAX)
        pte_refusef("the memory plan needs %lu MiB, over the limit of 2 GiB",
                    (unsigned long)(size >> 20));
    uint8_t *memory = crossproof_arena((size_t)size);
    if (!memory)
        pte_refusef("the model's memory plan and tables need %lu bytes", (unsigned long)size);

    pte_place_values(&method, memory);
    bindings = (void *)(memory + bindings_at);
    for (uint32_t i = 0; i < method.operators.count; i++)
        bindings[i] = pte_bind(fb_child_at(method.operators, i));
    crossproof_tensor_type *types = (void *)(memory + types_at);
    describe(method.inputs, "input", types);
    describe(method.outputs, "output", types + method.inputs.count);
    signature->inputs = types;
    signature->input_count = method.inputs.count;
    signature->outputs = types + method.inputs.count;
    signature->output_count = method.outputs.count;
    void **buffers = (void *)(memory + buffers_at);
    crossproof_supply_buffers(planned_buffers(method.inputs, buffers),
                              planned_buffers(method.outputs, buffers + method.inputs.count));
}

/* An attribute that a later exporter adds to an operator must not be passed over. */
static void call_built_in(pte_kernel *kernel, pte_call *call) {
    kernel(call);
    for (int i = 0; i < pte_argument_count(call); i++)
        if (call->unread >> i & 1)
            pte_refusef("argument %d is not implemented", i);
}

static void publish_results(const pte_call *call) {
    for (int i = 0; i < pte_result_count(call); i++) {
        uint32_t id = pte_result_id(call, i);
        pte_mark_written(id);
        if (crossproof_tracing) {
            pte_tensor result = pte_readable(id);
            crossproof_tensor_type type = pte_type_of(&result);
            crossproof_trace(id, &type, result.data);
        }
    }
}

static void run_layer(uint32_t layer) {
    fb_table instruction = fb_child(fb_child_at(method.instructions, layer), UNION_BODY);
    uint64_t index = fb_number(instruction, CALL_OPERATOR, 4);
    pte_intact(index < method.operators.count, "an instruction's operator is missing");
    const pte_binding *binding = &bindings[index];
    crossproof_layer = layer;
    running = binding->entry->name;

    pte_call call;
    pte_open_call(&call, instruction);
    if (binding->is_replacement)
        pte_call_watched(binding->entry->kernel, &call);
    else
        call_built_in(binding->entry->kernel, &call);
    publish_results(&call);
    running = NULL;
}

NOT_INLINED static void run(void *const *inputs, void *const *outputs) {
    for (uint32_t i = 0; i < method.inputs.count; i++) {
        uint32_t id = id_at(method.inputs, i);
        pte_lend_memory(id, inputs[i]);
        pte_tensor input = pte_writable(id);
        if (input.data != inputs[i])
            memmove(input.data, inputs[i], pte_byte_size(&input));
        pte_mark_written(id);
    }
    for (uint32_t i = 0; i < method.outputs.count; i++)
        pte_lend_memory(id_at(method.outputs, i), outputs[i]);
    for (uint32_t layer = 0; layer < method.instructions.count; layer++)
        run_layer(layer);
    crossproof_layer = CROSSPROOF_NO_LAYER;
    for (uint32_t i = 0; i < method.outputs.count; i++) {
        pte_tensor output = pte_readable(id_at(method.outputs, i));
        if (output.data != outputs[i])
            memmove(outputs[i], output.data, pte_byte_size(&output));
    }
}

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    if (setjmp(pte_escape))
        return 1;
    load(request, signature);
    return 0;
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    running = NULL;
    if (setjmp(pte_escape)) {
        if (running)
            crossproof_fail("in layer %lu, %s", (unsigned long)crossproof_layer, running);
        return 1;
    }
    run(inputs, outputs);
    return 0;
}
