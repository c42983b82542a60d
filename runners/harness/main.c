/* The runner's life: open the engine, then for each call fill the buffers, run and report. */
#include "harness.h"

int crossproof_tracing;

static const crossproof_usage UNMEASURED = {CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED,
                                            CROSSPROOF_UNMEASURED};

static runner_options options;
static uint64_t instructions_spent;
static crossproof_request request;
static crossproof_signature signature;
static buffer_set inputs, outputs;
static stream_reader given = {.buffers = &inputs, .must_match = true};
static stream_reader prefill = {.buffers = &outputs};

static int open_engine(void) { return crossproof_engine_open(&request, &signature); }

static int run_engine(void) { return crossproof_engine_run(inputs.data, outputs.data); }

void crossproof_trace(uint32_t tensor, const crossproof_tensor_type *type, const void *data) {
    if (!crossproof_tracing)
        return;
    if (crossproof_tensor_size(type) == SIZE_MAX)
        crossproof_fail("traced tensor %lu has an impossible type", (unsigned long)tensor);
    else if (crossproof_stream_is_open())
        crossproof_write_tensor(RECORD_TRACE, tensor, type, data);
    else
        crossproof_print_tensor("trace", tensor, type, data);
}

void crossproof_supply_buffers(void *const *input_buffers, void *const *output_buffers) {
    inputs.supplied = input_buffers;
    outputs.supplied = output_buffers;
}

int crossproof_uncounted(int (*chore)(void)) {
    return crossproof_platform_uncounted ? crossproof_platform_uncounted(chore) : chore();
}

/* An engine that called crossproof_fail has failed, even if it then dropped the value. */
static bool engine_succeeded(const char *function, int result) {
    if (crossproof_engine_has_failed())
        return false;
    return result == 0 || crossproof_complain("%s returned %d", function, result);
}

static bool fill_buffers(void) {
    for (size_t i = 0; i < outputs.count; i++)
        crossproof_fill_with_junk(&outputs.types[i], outputs.data[i]);
    if (prefill.has_more && !crossproof_read_call(&prefill))
        return false;
    if (given.has_more)
        return crossproof_read_call(&given);
    for (size_t i = 0; i < inputs.count; i++)
        crossproof_fill_with_ones(&inputs.types[i], inputs.data[i]);
    return true;
}

static uint64_t larger_measured(uint64_t a, uint64_t b) {
    if (a == CROSSPROOF_UNMEASURED || b == CROSSPROOF_UNMEASURED)
        return CROSSPROOF_UNMEASURED;
    return a > b ? a : b;
}

static void report_outputs(void) {
    for (uint32_t i = 0; i < outputs.count; i++) {
        const crossproof_tensor_type *type = &outputs.types[i];
        if (crossproof_platform_examine)
            crossproof_platform_examine(i, outputs.data[i], crossproof_tensor_size(type));
        if (crossproof_stream_is_open())
            crossproof_write_tensor(RECORD_TENSOR, i, type, outputs.data[i]);
        else
            crossproof_print_tensor("output", i, type, outputs.data[i]);
    }
}

static void protect_input(bool is_read_only) {
    const size_t index = (size_t)options.read_only;
    if (crossproof_platform_protect && options.read_only < inputs.count)
        crossproof_platform_protect(inputs.data[index], crossproof_tensor_size(&inputs.types[index]),
                                    is_read_only);
}

static void check_memory(void) {
    crossproof_heap_use heap = {CROSSPROOF_UNMEASURED, 0};
    uint32_t changed[MAX_CHANGED];
    if (!options.unguarded)
        crossproof_check_guards();
    if (options.inspect && crossproof_platform_check_heap)
        crossproof_platform_check_heap(&heap);
    if (crossproof_stream_is_open())
        crossproof_write_after_call(&heap, changed, crossproof_find_changed(&inputs, changed));
}

/* `usage` becomes this call's, but keeps the deepest stack so far. */
static bool call_engine(crossproof_usage *usage) {
    const uint64_t deepest = usage->stack;
    *usage = UNMEASURED;
    crossproof_remember_contents(&inputs);
    protect_input(true);
    crossproof_layer = CROSSPROOF_NO_LAYER;
    int result = crossproof_platform_measure(run_engine, usage);
    crossproof_note_call(usage);
    crossproof_layer = CROSSPROOF_NO_LAYER; /* The last layer is not to blame for an overrun. */
    protect_input(false);
    usage->stack = larger_measured(deepest, usage->stack);
    if (usage->instructions != CROSSPROOF_UNMEASURED)
        instructions_spent += usage->instructions;
    check_memory();
    return engine_succeeded("crossproof_engine_run", result);
}

static bool may_call_again(void) { return instructions_spent < options.max_instructions; }

static bool open_engine_and_buffers(crossproof_usage *usage) {
    request.method = options.method;
    crossproof_tracing = options.trace;
    if (options.inspect)
        crossproof_guard_arena();
    if (options.inspect && crossproof_platform_inspect_heap)
        crossproof_platform_inspect_heap(!options.unguarded);
    int result = crossproof_platform_measure(open_engine, usage);
    return engine_succeeded("crossproof_engine_open", result) &&
           crossproof_make_buffers(&inputs, "input", signature.input_count, signature.inputs,
                                   &options.alignments) &&
           crossproof_make_buffers(&outputs, "output", signature.output_count, signature.outputs,
                                   &options.alignments);
}

int main(int argc, char **argv) {
    if (!crossproof_parse_options(argc, argv, &options))
        return STATUS_USAGE;
    if (options.help)
        return crossproof_print_help() ? STATUS_OK : STATUS_USAGE;
    if (options.outputs && !crossproof_start_stream(options.outputs))
        return STATUS_USAGE;
    if (options.model_path && !crossproof_load_model(options.model_path, &request))
        return STATUS_USAGE;
    crossproof_usage usage = UNMEASURED;
    if (!open_engine_and_buffers(&usage))
        return STATUS_ENGINE;
    if (!crossproof_pair_state(options.state, &inputs, &outputs))
        return STATUS_USAGE;
    prefill.path = options.prefill;
    given.path = options.inputs;
    if ((prefill.path && !crossproof_open_stream(&prefill)) ||
        (given.path && !crossproof_open_stream(&given)))
        return STATUS_USAGE;

    size_t calls = 0;
    crossproof_begin_layers();
    do {
        if (calls++ && crossproof_stream_is_open())
            crossproof_write_next_call();
        if (!fill_buffers())
            return STATUS_USAGE;
        if (calls > 1)
            crossproof_feed_state();
        if (calls > options.traced_calls)
            crossproof_tracing = 0;
        if (!call_engine(&usage))
            return STATUS_ENGINE;
        report_outputs();
        crossproof_hold_state();
    } while (given.has_more && may_call_again());
    for (uint64_t i = 0; i < options.repeats && may_call_again(); i++)
        if (!call_engine(&usage))
            return STATUS_ENGINE;

    if (options.outputs && (inputs.supplied || outputs.supplied))
        crossproof_write_metric("tensors",
                                crossproof_own_size(&inputs) + crossproof_own_size(&outputs));
    bool reported = options.outputs ? crossproof_end_with_metrics(calls * outputs.count, &usage)
                                    : crossproof_finish_printing();
    return reported ? STATUS_OK : STATUS_USAGE;
}
