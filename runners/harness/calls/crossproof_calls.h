/* What the call server needs of the table that is generated for a library. */
#ifndef CROSSPROOF_CALLS_H
#define CROSSPROOF_CALLS_H

#include <stddef.h>
#include <stdint.h>

typedef void (*crossproof_function)(void);

/* The function to call, and its frame: each argument, and then room for the result. */
extern crossproof_function crossproof_callee;
extern unsigned char *crossproof_frame;

/* Calls any function of one shape. The compiler has written it, so it follows the target's ABI. */
typedef struct {
    int (*call)(void); /* Non-zero, with no call made, if it cannot follow that ABI. */
    int is_calibrated;
    uint64_t instructions, cycles; /* Its own, which are no part of the function's. */
} crossproof_thunk;

/* A function, or with no thunk a variable. */
typedef struct {
    crossproof_thunk *thunk;
    const void *address;
    int is_indirect; /* Then `address` is that of a pointer to it. */
} crossproof_symbol;

extern const crossproof_symbol crossproof_symbols[];
extern const size_t crossproof_symbol_count;

#endif
