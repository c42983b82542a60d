/* Measures each phase of a program's life, and sums them up as it exits. */
#include <stdlib.h>

#include "bare_metal.h"

/* Between our own frames and the work's, so that ours are not measured. */
enum { STACK_GAP = 512, STACK_ALIGNMENT = 16 };

extern const char __fini_array_start[], __fini_array_end[];

/* Each is null unless it is linked for another reason. */
extern const char linked_atexit[] __asm__("atexit") WEAK;
extern const char linked_cxa_atexit[] __asm__("__cxa_atexit") WEAK;
extern const char linked_on_exit[] __asm__("on_exit") WEAK;

static uint32_t *top;
static size_t deepest_stack;
static bool is_counted; /* The phase under way is not the constructors' or the destructors'. */
static crossproof_summary summary = {.usage.instructions = CROSSPROOF_UNMEASURED,
                                     .no_instructions = "it exits before it has started"};

static int (*report)(int status, const crossproof_summary *summary);
static int exit_status;

static size_t end_phase(void) {
    size_t stack = crossproof_stack_used(top);
    if (stack > deepest_stack)
        deepest_stack = stack;
    if (is_counted) {
        summary.usage.instructions = crossproof_count(&summary.no_instructions);
        crossproof_check_memory(true, 0, 0);
    }
    return stack;
}

static int run_phase(int (*work)(void), bool counted) {
    bool is_first = !top;
    top = (uint32_t *)(((uintptr_t)__builtin_frame_address(0) - STACK_GAP) & -STACK_ALIGNMENT);
    if (is_first)
        crossproof_calibrate(top);
    is_counted = counted;
    crossproof_paint_stack(top);
    if (!crossproof_probes.count) /* Nothing will ask for more. */
        crossproof_paint_stack_around((uintptr_t)crossproof_stack_bottom);
    return crossproof_run_counted(work, top);
}

/* This and the next are weak, so that the link which sizes an engine has none of their calls. */
WEAK void crossproof_measure_stack(int (*work)(void)) {
    run_phase(work, false);
    end_phase();
}

static int destroy_all(void) { exit(exit_status); }

WEAK void crossproof_measured_exit(int status) {
    exit_status = status;
    if (!is_empty(__fini_array_start, __fini_array_end) || linked_atexit || linked_cxa_atexit ||
        linked_on_exit)
        crossproof_measure_stack(destroy_all);
    exit(status);
}

static const char *why_no_stack(void) {
    if (crossproof_probes.traps_are_taken)
        return "it takes over the vector table or masks faults, so no probe can run";
    if (!crossproof_probes.count)
        return "its image is stripped, fills the flash, or has the engine linked ahead of the "
               "harness, so it has no stack probes";
    return crossproof_stack_was_switched() ? "it switches to a stack of its own" : NULL;
}

static const char *why_no_heap(void) {
    if (crossproof_heap_size() || !crossproof_has_own_allocator())
        return NULL;
    return "it brings its own malloc or operator new, which does not call sbrk";
}

int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage) {
    int result = run_phase(work, true);
    size_t stack = end_phase();
    usage->instructions = summary.usage.instructions;
    if (!why_no_stack())
        usage->stack = stack;
    if (!why_no_heap())
        usage->heap = crossproof_heap_size();
    return result;
}

/* A stack or a pool of the program's own lies in memory that is counted already, so either spoils
 * its own figure and not the sum. */
static void sum_up(void) {
    uint64_t stack = deepest_stack + crossproof_handler_stack_used();
    uint64_t heap = crossproof_heap_size();
    summary.stack_and_heap = crossproof_probes.count ? stack + heap : CROSSPROOF_UNMEASURED;

    summary.no_stack = why_no_stack();
    summary.no_heap = why_no_heap();
    summary.usage.stack = summary.no_stack ? CROSSPROOF_UNMEASURED : stack;
    summary.usage.heap = summary.no_heap ? CROSSPROOF_UNMEASURED : heap;
}

static int report_and_exit(void) {
    if (crossproof_stop_counting())
        end_phase();
    else if (!top)
        crossproof_check_memory(true, 0, 0);
    sum_up();
    crossproof_exit_now(report(exit_status, &summary));
}

/* No frame is needed any more, and ours must stay out of the measured ones. */
static void leave(int status) {
    exit_status = status;
    crossproof_call_on_stack(report_and_exit, crossproof_stack_top);
}

void crossproof_platform_at_exit(int (*function)(int status, const crossproof_summary *summary)) {
    report = function;
    crossproof_on_exit = leave;
}
