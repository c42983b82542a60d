/* The runner's life: open the engine, then for each call fill the buffers, run and report. */
#include "harness.h"

volatile uint32_t crossproof_layer = CROSSPROOF_NO_LAYER;
int crossproof_tracing;

static const crossproof_usage UNMEASURED = {CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED,
                                            CROSSPROOF_UNMEASURED};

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
    for (uint32_t i = 0; i < outputs.count; i++)
        if (crossproof_stream_is_open())
            crossproof_write_tensor(RECORD_TENSOR, i, &outputs.types[i], outputs.data[i]);
        else
            crossproof_print_tensor("output", i, &outputs.types[i], outputs.data[i]);
    if (given.has_more && crossproof_stream_is_open())
        crossproof_write_next_call();
}

/* `usage` becomes this call's, but keeps the deepest stack so far. */
static bool call_engine(crossproof_usage *usage) {
    const uint64_t deepest = usage->stack;
    *usage = UNMEASURED;
    crossproof_layer = CROSSPROOF_NO_LAYER;
    int result = crossproof_platform_measure(run_engine, usage);
    crossproof_layer = CROSSPROOF_NO_LAYER; /* The last layer is not to blame for an overrun. */
    usage->stack = larger_measured(deepest, usage->stack);
    crossproof_check_guards(&outputs);
    crossproof_check_guards(&inputs);
    return engine_succeeded("crossproof_engine_run", result);
}

int main(int argc, char **argv) {
    runner_options options;
    if (!crossproof_parse_options(argc, argv, &options))
        return STATUS_USAGE;
    if (options.help)
        return crossproof_print_help() ? STATUS_OK : STATUS_USAGE;
    if (options.outputs && !crossproof_start_stream(options.outputs))
        return STATUS_USAGE;
    if (options.model_path && !crossproof_load_model(options.model_path, &request))
        return STATUS_USAGE;
    request.method = options.method;
    crossproof_tracing = options.trace;

    crossproof_usage usage = UNMEASURED;
    int result = crossproof_platform_measure(open_engine, &usage);
    if (!engine_succeeded("crossproof_engine_open", result) ||
        !crossproof_make_buffers(&inputs, "input", signature.input_count, signature.inputs) ||
        !crossproof_make_buffers(&outputs, "output", signature.output_count, signature.outputs))
        return STATUS_ENGINE;
    prefill.path = options.prefill;
    given.path = options.inputs;
    if ((prefill.path && !crossproof_open_stream(&prefill)) ||
        (given.path && !crossproof_open_stream(&given)))
        return STATUS_USAGE;

    size_t tensors_reported = 0;
    do {
        if (!fill_buffers())
            return STATUS_USAGE;
        if (!call_engine(&usage))
            return STATUS_ENGINE;
        report_outputs();
        tensors_reported += outputs.count;
    } while (given.has_more);

    bool reported = options.outputs ? crossproof_end_with_metrics(tensors_reported, &usage)
                                    : crossproof_finish_printing();
    return reported ? STATUS_OK : STATUS_USAGE;
}
