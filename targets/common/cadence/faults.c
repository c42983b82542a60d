/* Turns the core's exceptions, and abort, into the harness's fault line. */
#include <stdlib.h>
#include <unistd.h>

#include "../xtensa/causes.h"
#include "cadence.h"

WEAK void abort(void) {
    const uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    crossproof_report_fault(&(crossproof_fault){"abort", caller - 1, caller, 0, 0, 0});
    _exit(1);
}

/* With another exception architecture, a fault is left to the simulator. */
#if defined(CROSSPROOF_HAS_XTOS) && XCHAL_HAVE_XEA2

/* A window overflow on the way here may have changed EPC1. XTOS's frame starts with the pc. */
static void on_exception(void *frame) {
    uint32_t code, address;
    __asm__ volatile("rsr %0, exccause\nrsr %1, excvaddr" : "=r"(code), "=r"(address));
    crossproof_fault fault = fault_for(code, address);
    fault.pc = *(const uint32_t *)frame;
    crossproof_report_fault(&fault);
}

void crossproof_catch_faults(void) {
    for (uint32_t code = 0; code <= LAST_MEMORY_CAUSE; code++)
        if (code == ILLEGAL_INSTRUCTION || code == DIVIDE_BY_ZERO || has_address(code))
            xtos_set_exception_handler(code, on_exception, NULL);
}

#else

void crossproof_catch_faults(void) {}

#endif
