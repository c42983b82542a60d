/* Runs a generated model's steps in order. */
#include <string.h>

#include "tflite_model.h"

static const tflite_step *current;

static crossproof_tensor_type type_of(const tflite_tensor *tensor) {
    crossproof_tensor_type type = {tensor->dtype, tensor->rank, {0}};
    for (int i = 0; i < tensor->rank; i++)
        type.shape[i] = (uint32_t)tensor->shape[i];
    return type;
}

static void scramble(uint8_t *bytes, size_t size) {
    static uint32_t state;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((state = state * 1664525u + 1013904223u) >> 24);
}

/* Or an element that a kernel leaves out could still be right from the call before. */
static int scramble_outputs(void) {
    const tflite_layer *layer = &current->layer;
    for (int i = 0; i < layer->output_count; i++) {
        const crossproof_tensor_type type = type_of(layer->outputs[i]);
        scramble(layer->outputs[i]->data, crossproof_tensor_size(&type));
    }
    scramble(layer->scratch, layer->scratch_size);
    return 0;
}

static int trace_outputs(void) {
    for (int i = 0; i < current->traced_count; i++) {
        const tflite_tensor *tensor = current->layer.outputs[i];
        const crossproof_tensor_type type = type_of(tensor);
        crossproof_trace(tensor->number, &type, tensor->data);
    }
    return 0;
}

static int when_tracing(int (*chore)(void)) {
    return crossproof_tracing ? crossproof_uncounted(chore) : 0;
}

static int run_steps(uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        current = &tflite_the_model.steps[i];
        crossproof_layer = current->number;
        if (current->is_users)
            when_tracing(scramble_outputs);
        const int status = current->kernel ? current->kernel(&current->layer) : 0;
        if (status != 0)
            return crossproof_fail("the kernel of layer %lu returned %d",
                                   (unsigned long)current->number, status);
        when_tracing(trace_outputs);
    }
    return 0;
}

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    const tflite_model *model = &tflite_the_model;
    if (request->model || request->method)
        return crossproof_fail("this runner has its one model built in");
    *signature = model->signature;
    crossproof_supply_buffers(model->inputs, model->outputs);
    crossproof_arena_used(model->arena, model->arena_size, model->arena_size);
    for (uint32_t i = 0; i < model->variable_count; i++)
        memset(model->variables[i].data, model->variables[i].first_byte, model->variables[i].size);
    return run_steps(0, model->setup_count);
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    (void)inputs, (void)outputs; /* They are in the arena. */
    return run_steps(tflite_the_model.setup_count, tflite_the_model.step_count);
}
