/* Every way to stop that is not an exit ends here. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "bare_metal.h"

enum { STATUS_FAULT = 70 };

/* Not a flag, so that a wild write over this record is not taken for a failed allocation. */
#define ALLOCATION_FAILED 0x600dfa11u

static struct {
    uint32_t marker;
    size_t size;
    uintptr_t return_address;
} failed_allocation;

/* Arm keeps its Thumb state in the lowest bit of a return address. */
static uintptr_t plain_address(uintptr_t return_address) {
#ifdef __thumb__
    return_address &= ~(uintptr_t)1;
#endif
    return return_address;
}

static uintptr_t call_site(uintptr_t return_address) { return plain_address(return_address) - 2; }

/* For a program that is linked without the harness. */
WEAK void crossproof_report_fault(const crossproof_fault *fault) {
    crossproof_say("\ncrossproof-fault: cause=");
    crossproof_say(fault->cause);
    crossproof_say("\n");
}

WEAK void crossproof_report_position(uintptr_t pc, uintptr_t caller) { (void)pc, (void)caller; }

WEAK void crossproof_note_stack(uintptr_t sp, const void *bottom, const void *top,
                                const void *code_start, const void *code_end) {
    (void)sp, (void)bottom, (void)top, (void)code_start, (void)code_end;
}

void crossproof_raise(crossproof_fault fault) {
    crossproof_on_exit = NULL;
    if (is_stub(fault.pc))
        fault.pc = crossproof_probe_under_way();
    if (fault.sp && is_below_stack(fault.sp)) {
        fault.cause = "stack-overflow";
    } else if (failed_allocation.marker == ALLOCATION_FAILED) {
        fault.cause = "out-of-heap";
        fault.address = failed_allocation.size;
        if (!fault.pc)
            fault.pc = call_site(failed_allocation.return_address);
    }
    fault.caller = plain_address(fault.caller);
    note_stack(fault.sp);
    crossproof_report_fault(&fault);
    _exit(STATUS_FAULT);
}

void crossproof_raise_at_call(const char *cause, uintptr_t return_address) {
    crossproof_raise((crossproof_fault){.cause = cause,
                                        .pc = call_site(return_address),
                                        .caller = return_address,
                                        .sp = (uintptr_t)__builtin_frame_address(0)});
}

void crossproof_note_failed_allocation(size_t size, uintptr_t return_address) {
    failed_allocation.marker = ALLOCATION_FAILED;
    failed_allocation.size = size;
    failed_allocation.return_address = return_address;
}

void crossproof_divided_by_zero(uintptr_t return_address) {
    crossproof_raise_at_call("divide-by-zero", return_address);
}

WEAK void abort(void) { crossproof_raise_at_call("abort", RETURN_ADDRESS); }

WEAK void __assert_func(const char *file, int line, const char *function, const char *condition) {
    crossproof_say("crossproof: assertion failed: ");
    crossproof_say(condition);
    crossproof_say(" (");
    crossproof_say(file);
    crossproof_say(":");
    crossproof_say_number((size_t)line);
    crossproof_say(", in ");
    crossproof_say(function ? function : "?");
    crossproof_say(")\n");
    crossproof_raise_at_call("abort", RETURN_ADDRESS);
}

/* The C library's raise is made of these two. */

WEAK pid_t getpid(void) { return 1; }

WEAK int kill(pid_t process, int signal) {
    (void)process, (void)signal;
    crossproof_raise_at_call("abort", RETURN_ADDRESS);
}
