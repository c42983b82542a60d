/* Reports an exception that vectors.S has caught. */
#include "bare_metal.h"
#include "causes.h"

NORETURN void crossproof_handle_fault(uintptr_t pc, uintptr_t caller, uintptr_t sp, uint32_t code,
                                      uintptr_t address) {
    crossproof_fault fault = fault_for(code, address);
    fault.pc = pc;
    fault.caller = caller;
    fault.sp = sp;
    crossproof_raise(fault);
}
