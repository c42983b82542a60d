/* What the files of the platform for Cadence's tools share. Its start-up code, memory map and C
 * library are the vendor's, so everything is measured from inside the program. */
#ifndef CROSSPROOF_CADENCE_H
#define CROSSPROOF_CADENCE_H

#include "crossproof_platform.h"

#define NOINLINE __attribute__((noinline))
#define WEAK __attribute__((weak))

/* From the linker support package, and null without one that has them. */
extern char crossproof_static_end[] __asm__("_end") WEAK;
extern char crossproof_stack_limit[] __asm__("_stack_sentry") WEAK;

#if defined(__has_include)
#if __has_include(<xtensa/xtruntime.h>)
#define CROSSPROOF_HAS_XTOS 1
#include <xtensa/config/core.h>
#include <xtensa/hal.h>
#include <xtensa/xtruntime.h>
#endif
#endif

/* heap.c */
void crossproof_find_heap(void);
uint64_t crossproof_heap_extent(const char **why_not);
bool crossproof_heap_is_static(void);
uintptr_t crossproof_heap_end(void); /* Of all that was allocated, for the harness too. */

/* stack.c */
int crossproof_run_on_paint(int (*work)(void));
int crossproof_run_off_paint(int (*chore)(void));
uint64_t crossproof_stack_depth(const char **why_not);

/* cycles.c. Without CROSSPROOF_CYCLES, each only calls its function. */
int crossproof_run_timed(int (*work)(void));
int crossproof_run_untimed(int (*chore)(void));

/* faults.c */
void crossproof_catch_faults(void);

#endif
