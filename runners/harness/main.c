/* The runner's life: open the engine, fill the buffers, run once, report. */
#include "harness.h"

volatile uint32_t crossproof_layer = CROSSPROOF_NO_LAYER;
int crossproof_tracing;

static crossproof_request request;
static crossproof_signature signature;
static buffer_set inputs, outputs;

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

static bool fill_buffers(const runner_options *options) {
    for (size_t i = 0; i < outputs.count; i++)
        crossproof_fill_with_junk(&outputs.types[i], outputs.data[i]);
    if (options->prefill && !crossproof_read_prefill(options->prefill, &outputs))
        return false;
    if (options->inputs)
        return crossproof_read_inputs(options->inputs, &inputs);
    for (size_t i = 0; i < inputs.count; i++)
        crossproof_fill_with_ones(&inputs.types[i], inputs.data[i]);
    return true;
}

static uint64_t larger_measured(uint64_t a, uint64_t b) {
    if (a == CROSSPROOF_UNMEASURED || b == CROSSPROOF_UNMEASURED)
        return CROSSPROOF_UNMEASURED;
    return a > b ? a : b;
}

static bool write_results(const crossproof_usage *opening, const crossproof_usage *running) {
    for (uint32_t i = 0; i < outputs.count; i++)
        crossproof_write_tensor(RECORD_TENSOR, i, &outputs.types[i], outputs.data[i]);
    crossproof_usage usage = *running;
    usage.stack = larger_measured(opening->stack, running->stack);
    return crossproof_end_with_metrics(outputs.count, &usage);
}

static bool print_results(void) {
    for (uint32_t i = 0; i < outputs.count; i++)
        crossproof_print_tensor("output", i, &outputs.types[i], outputs.data[i]);
    return crossproof_finish_printing();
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

    crossproof_usage opening = {CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED,
                                CROSSPROOF_UNMEASURED};
    crossproof_usage running = opening;
    int result = crossproof_platform_measure(open_engine, &opening);
    if (!engine_succeeded("crossproof_engine_open", result) ||
        !crossproof_make_buffers(&inputs, "input", signature.input_count, signature.inputs) ||
        !crossproof_make_buffers(&outputs, "output", signature.output_count, signature.outputs))
        return STATUS_ENGINE;
    if (!fill_buffers(&options))
        return STATUS_USAGE;

    crossproof_layer = CROSSPROOF_NO_LAYER;
    result = crossproof_platform_measure(run_engine, &running);
    crossproof_layer = CROSSPROOF_NO_LAYER; /* The last layer is not to blame for an overrun. */
    crossproof_check_guards(&outputs);
    crossproof_check_guards(&inputs);
    if (!engine_succeeded("crossproof_engine_run", result))
        return STATUS_ENGINE;

    bool reported = options.outputs ? write_results(&opening, &running) : print_results();
    return reported ? STATUS_OK : STATUS_USAGE;
}
