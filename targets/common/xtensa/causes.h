/* Puts Xtensa's exception causes into words. */
#ifndef CROSSPROOF_XTENSA_CAUSES_H
#define CROSSPROOF_XTENSA_CAUSES_H

#include "crossproof_platform.h"

enum {
    ILLEGAL_INSTRUCTION = 0,
    FETCH_ERROR = 2,
    LOAD_STORE_ERROR = 3,
    DIVIDE_BY_ZERO = 6,
    UNALIGNED = 9,
    FIRST_MEMORY_CAUSE = 12,
    LAST_MEMORY_CAUSE = 29,
    FIRST_COPROCESSOR_DISABLED = 32 /* Above these, vectors.S adds a cause for a breakpoint. */
};

static inline bool has_address(uint32_t code) {
    return code == UNALIGNED || code == FETCH_ERROR || code == LOAD_STORE_ERROR ||
           (code >= FIRST_MEMORY_CAUSE && code <= LAST_MEMORY_CAUSE);
}

/* From EXCCAUSE and EXCVADDR. */
static inline crossproof_fault fault_for(uint32_t code, uintptr_t address) {
    crossproof_fault fault = {"exception", 0, 0, 0, has_address(code) ? address : 0, code};
    if (code == ILLEGAL_INSTRUCTION || code >= FIRST_COPROCESSOR_DISABLED)
        fault.cause = "illegal-instruction";
    else if (code == DIVIDE_BY_ZERO)
        fault.cause = "divide-by-zero";
    else if (has_address(code))
        fault.cause = code == UNALIGNED ? "unaligned-access" : "bad-address";
    return fault;
}

#endif
