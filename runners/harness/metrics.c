/* The end of the record stream: each metric, or else why there is none. */
#include "harness.h"

static size_t tensors_written;
static struct {
    bool has_ended;
    uint64_t instructions, arena;
} first_call;

void crossproof_note_call(const crossproof_usage *usage) {
    if (!first_call.has_ended) {
        first_call.has_ended = true;
        first_call.instructions = usage->instructions;
        first_call.arena = crossproof_arena_total();
    }
}

static void write_figure(const char *name, uint64_t value, const char *why_not) {
    crossproof_write_metric(name, value);
    if (why_not) {
        crossproof_write_unmeasured(name, why_not);
        crossproof_complain("`%s` is not measured: %s", name, why_not);
    }
}

static void write_instructions(const crossproof_summary *summary) {
    uint64_t count = first_call.has_ended ? first_call.instructions : summary->usage.instructions;
    const char *why_not = count == CROSSPROOF_UNMEASURED ? summary->no_instructions : NULL;
    write_figure("instructions", count, why_not);
}

static int report(int status, const crossproof_summary *summary) {
    write_instructions(summary);
    write_figure("stack", summary->usage.stack, summary->no_stack);
    write_figure("heap", summary->usage.heap, summary->no_heap);
    if (summary->no_stack || summary->no_heap)
        crossproof_write_metric("stack_and_heap", summary->stack_and_heap);
    crossproof_write_metric("arena",
                            first_call.has_ended ? first_call.arena : crossproof_arena_total());
    return crossproof_finish_stream(tensors_written) ? status : STATUS_USAGE;
}

bool crossproof_end_with_metrics(size_t tensor_count, const crossproof_usage *usage) {
    tensors_written = tensor_count;
    if (crossproof_platform_at_exit) {
        crossproof_platform_at_exit(report);
        return true;
    }
    const crossproof_summary so_far = {*usage, CROSSPROOF_UNMEASURED, NULL, NULL, NULL};
    return report(STATUS_OK, &so_far) == STATUS_OK;
}
