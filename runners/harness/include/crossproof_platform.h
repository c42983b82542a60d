/* What a target's start-up code and the harness expect of each other.
 *
 * Beyond this header, a target calls main(argc, argv), passes on its exit status, and supplies
 * open, read, write, lseek and close.
 */
#ifndef CROSSPROOF_PLATFORM_H
#define CROSSPROOF_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CROSSPROOF_UNMEASURED UINT64_MAX

/* A platform leaves alone the fields that it cannot measure. */
typedef struct {
    uint64_t instructions; /* Executed by `work` alone. */
    uint64_t stack;        /* Bytes below the stack pointer at the call of `work`. */
    uint64_t heap;         /* Most bytes that malloc has held since start-up. */
} crossproof_usage;

/* A program's whole life, with its constructors and what runs as it exits. */
typedef struct {
    crossproof_usage usage;  /* The last work's instructions, and the deepest stack of all. */
    uint64_t stack_and_heap; /* The RAM that the two take, which may be known where one is not. */
    const char *no_instructions, *no_stack, *no_heap; /* Why each is unmeasured, or NULL. */
} crossproof_summary;

/* ---- Defined by the target. ---- */

/* Calls `work` once and returns its value. */
int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage);

/* Optional. Has `report` called when the program exits without a fault, after its destructors. It
 * returns the status to exit with. */
void crossproof_platform_at_exit(int (*report)(int status, const crossproof_summary *summary));

/* 16-byte aligned memory that does not count as heap. Returns NULL if there is too little, and
 * then sets *available, to SIZE_MAX if unknown. */
void *crossproof_platform_reserve(size_t size, size_t *available);

/* Optional. Calls `chore` from within `work`, and leaves it out of the instructions and the stack. */
int crossproof_platform_uncounted(int (*chore)(void));

/* Optional, from such a chore: what `work` has spent so far, in cycles if the target counts those
 * and otherwise in instructions. */
uint64_t crossproof_platform_progress(void);

/* Optional. The cycles of the last `work`, or CROSSPROOF_UNMEASURED and the reason. */
uint64_t crossproof_platform_cycles(const char **why_not);

/* Optional. Whether this is the address of a static variable. */
bool crossproof_platform_is_static(const void *address);

/* ---- Optional, for a target that can check the heap. Neither is called without --inspect. ---- */

typedef struct {
    uint64_t bytes; /* Allocated and not yet freed. */
    uint64_t site;  /* The return address of the latest such allocation, or zero. */
} crossproof_heap_use;

/* Called before the engine is opened. From then on the figures for the heap need not be true.
 * Without `is_guarded`, only the bytes in use are wanted. */
void crossproof_platform_inspect_heap(bool is_guarded);
/* Called after each inference. Reports a fault if the heap is damaged. */
void crossproof_platform_check_heap(crossproof_heap_use *use);

/* ---- Optional, for a build that runs under a memory checker. ---- */

/* A buffer or a block of the arena. From `start` to `end`, only `data` is the engine's. */
typedef struct {
    const char *role; /* "input", "output" or "arena" */
    size_t index, size;
    uint8_t *start, *data, *end;
} crossproof_region;

/* Told of each region as it is made. True if the checker now guards it, in the harness's place. */
bool crossproof_platform_watch(const crossproof_region *region);
/* Shown each output after an inference. */
void crossproof_platform_examine(size_t index, const void *data, size_t size);
void crossproof_platform_protect(void *data, size_t size, bool is_read_only);
/* Makes any access to reserved memory a fault, or allows it again. */
void crossproof_platform_forbid(void *data, size_t size, bool is_forbidden);

/* ---- Defined by the harness. All are safe in an exception or signal handler. ---- */

typedef struct {
    const char *cause; /* "unaligned-access", "illegal-instruction", "bad-address", "abort",
                          "stack-overflow", "divide-by-zero", "out-of-heap", "heap-overrun",
                          "write-after-free" or "exception". */
    uintptr_t pc;      /* Zero where unknown, like the rest. */
    uintptr_t caller;  /* A return address. */
    uintptr_t sp;
    uintptr_t address; /* What was accessed; for out-of-heap, the bytes asked for. */
    uintptr_t code;    /* The CPU's own number for the exception. */
} crossproof_fault;

/* Optional, just before either report below, which then carries what a backtrace needs. All of
 * the stack from `bottom` to `top` must be readable. An `sp` outside it stands for `bottom`. */
void crossproof_note_stack(uintptr_t sp, const void *bottom, const void *top,
                           const void *code_start, const void *code_end);

/* Optional, just before a fault's report, for a platform that can unwind its own stack: each return
 * address in turn, innermost first. False once there is room for no more. */
bool crossproof_note_return(uintptr_t address);

/* Prints the report and exits with status 70. */
void crossproof_report_fault(const crossproof_fault *fault);

/* Called now and then during a long run, so that a timeout can say where the program was. */
void crossproof_report_position(uintptr_t pc, uintptr_t caller);

#endif
