/* Measures each piece of work, and sums them up at the end. */
#include <unistd.h>

#include "cadence.h"

static int (*pending_work)(void), (*pending_chore)(void);

static int timed_work(void) { return crossproof_run_timed(pending_work); }

int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage) {
    const char *why_not;
    if (!pending_work) {
        crossproof_catch_faults();
        crossproof_find_heap();
    }
    pending_work = work;
    const int result = crossproof_run_on_paint(timed_work);
    usage->heap = crossproof_heap_extent(&why_not);
    return result;
}

static int chore_off_paint(void) { return crossproof_run_off_paint(pending_chore); }

int crossproof_platform_uncounted(int (*chore)(void)) {
    pending_chore = chore;
    return crossproof_run_untimed(chore_off_paint);
}

bool crossproof_platform_is_static(const void *address) {
    return (uintptr_t)address < (uintptr_t)crossproof_static_end;
}

/* The vendor's exit has no hook that sees the status, so the report is made at once. */
void crossproof_platform_at_exit(int (*report)(int status, const crossproof_summary *summary)) {
    crossproof_summary summary = {.no_instructions = NULL};
    const uint64_t stack = crossproof_stack_depth(&summary.no_stack);
    const uint64_t heap = crossproof_heap_extent(&summary.no_heap);
    summary.usage = (crossproof_usage){CROSSPROOF_UNMEASURED, stack, heap};
    summary.stack_and_heap = crossproof_heap_is_static() ? stack : CROSSPROOF_UNMEASURED;
    const int status = report(0, &summary);
    if (status)
        _exit(status);
}
