/* The end of the record stream: each metric, or else why there is none. */
#include "harness.h"

static size_t tensors_written;
static struct {
    bool has_ended;
    uint64_t instructions, cycles;
    arena_totals arenas;
    const char *no_cycles;
} first_call;

static void note_figures(uint64_t instructions) {
    first_call.has_ended = true;
    first_call.instructions = instructions;
    first_call.cycles = crossproof_platform_cycles
                            ? crossproof_platform_cycles(&first_call.no_cycles)
                            : CROSSPROOF_UNMEASURED;
    first_call.arenas = crossproof_arena_totals();
}

void crossproof_note_call(const crossproof_usage *usage) {
    if (!first_call.has_ended) {
        note_figures(usage->instructions);
        crossproof_end_layers(crossproof_platform_cycles ? first_call.cycles : usage->instructions);
    }
}

static void write_figure(const char *name, uint64_t value, const char *why_not) {
    crossproof_write_metric(name, value);
    if (why_not) {
        crossproof_write_unmeasured(name, why_not);
        crossproof_complain("`%s` is not measured: %s", name, why_not);
    }
}

static int report(int status, const crossproof_summary *summary) {
    if (!first_call.has_ended)
        note_figures(summary->usage.instructions);
    const bool is_counted = first_call.instructions != CROSSPROOF_UNMEASURED;
    write_figure("instructions", first_call.instructions,
                 is_counted ? NULL : summary->no_instructions);
    write_figure("cycles", first_call.cycles, first_call.no_cycles);
    write_figure("stack", summary->usage.stack, summary->no_stack);
    write_figure("heap", summary->usage.heap, summary->no_heap);
    if (summary->no_stack || summary->no_heap)
        crossproof_write_metric("stack_and_heap", summary->stack_and_heap);
    crossproof_write_metric("arena", first_call.arenas.given);
    if (first_call.arenas.static_size) {
        crossproof_write_metric("static_arena", first_call.arenas.static_size);
        crossproof_write_metric("static_arena_used", first_call.arenas.static_used);
    }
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
