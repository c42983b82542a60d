/* What the portable bare-metal code and a core's own code expect of each other. */
#ifndef CROSSPROOF_BARE_METAL_H
#define CROSSPROOF_BARE_METAL_H

#include <stdbool.h>

#include "crossproof_platform.h"
#include "stopping.h"

/* What memory holds until the program writes it: a huge float, and a pointer that faults. */
#define PAINT 0xcdcdcdcdu

/* ---- From image.ld. ---- */

extern char crossproof_code_start[], crossproof_code_end[];
extern uint32_t crossproof_flash_start[], crossproof_flash_end[], crossproof_flash_top[];
extern uint32_t crossproof_stack_bottom[], crossproof_stack_top[];
extern char crossproof_data_start[], crossproof_data_end[];
extern char crossproof_free_start[], crossproof_free_end[], crossproof_ram_end[];

static inline bool is_between(uintptr_t address, const void *start, const void *end) {
    return address >= (uintptr_t)start && address < (uintptr_t)end;
}

static inline bool is_empty(const void *start, const void *end) {
    __asm__("" : "+r"(start)); /* Or the compiler may take two arrays to be apart. */
    return start == end;
}

/* By difference, because a frame may be so large that the stack pointer wraps around. */
static inline bool is_below_stack(uintptr_t sp) {
    return (intptr_t)(sp - (uintptr_t)crossproof_stack_bottom) < 0;
}

/* For the backtrace in the next report. */
static inline void note_stack(uintptr_t sp) {
    crossproof_note_stack(sp, crossproof_stack_bottom, crossproof_stack_top, crossproof_code_start,
                          crossproof_code_end);
}

/* ---- Stack probes: see probes.c, and crossproof/probes/, which fills in this table. ---- */

enum { SMALL_STEP = 64 };

/* What a probed instruction does. Any but the first needs crossproof_attend_to_probe. */
enum { DETOUR_PLAIN, DETOUR_SLEEPS, DETOUR_SETS_CLOCK, DETOUR_SWITCHES_STACK };

/* A sleep's detour leads to a stub that does nothing. This far past it is one that does sleep. */
enum { SLEEPING_STUB = 16 };

typedef struct {
    uintptr_t from, to;
    uint16_t kind, size;
    uint8_t original[4]; /* What the trap, of `size` bytes, took the place of. */
} crossproof_detour;

extern const struct {
    const crossproof_detour *detours; /* In order of `from`. */
    size_t count;                     /* A power of two, or zero in an image with no probes. */
    const char *stubs_start, *stubs_end;
    uint16_t traps_are_taken; /* The program handles exceptions itself, so must meet none of ours. */
    uint16_t keeps_time;      /* Of the probes taken out for that, none slept or set the clock. */
} crossproof_probes;

typedef struct {
    uint32_t traps;
    uintptr_t lowest_sp, highest_sp; /* Above the second is another stack. */
    size_t unpainted; /* A probe this near the stack's bottom has more of it painted. */
    const crossproof_detour *last;
} crossproof_probe_record;

extern crossproof_probe_record crossproof_probed;

/* For the handler of undefined instructions: where to resume, or zero if `pc` is not a probe. */
uintptr_t crossproof_follow_probe(uintptr_t pc, uintptr_t sp);
/* The part of that which varies, with the clock stopped. Returns where to resume. */
uintptr_t crossproof_attend_to_probe(const crossproof_detour *detour, uintptr_t sp);
/* Where the instruction belongs whose stub is running, or zero. */
uintptr_t crossproof_probe_under_way(void);

static inline bool is_stub(uintptr_t address) {
    return is_between(address, crossproof_probes.stubs_start, crossproof_probes.stubs_end);
}

/* Initialised data counts, because a program may keep functions there. */
static inline bool is_code(uintptr_t address) {
    return is_between(address, crossproof_code_start, crossproof_code_end) || is_stub(address) ||
           is_between(address, crossproof_data_start, crossproof_data_end);
}

/* ---- Defined for each core, with open, read, lseek and close. ---- */

long crossproof_host_write(int fd, const void *data, size_t size);
NORETURN void crossproof_host_exit(int status);

/* Fills `argv`, which has room for `capacity` items and a NULL. Returns argc, or -1. */
int crossproof_host_arguments(char **argv, int capacity);

/* ---- The clock, which counts instructions, and the alarm, which interrupts a long run. ---- */

/* A program may bring its own helpers for `*` and `/`, whose stack would count as its own. */
uint64_t crossproof_multiply(uint64_t a, uint64_t b);
uint64_t crossproof_divide(uint64_t dividend, uint64_t divisor);

/* The ticks of a timer in 10^9 instructions. */
#define TICK_RATE(hz) ((uint64_t)(hz) << CROSSPROOF_ICOUNT_SHIFT)
#define BILLION 1000000000u

static inline uint32_t ticks_in(uint32_t instructions) {
    uint64_t scaled = crossproof_multiply(TICK_RATE(CROSSPROOF_TIMER_HZ), instructions);
    return (uint32_t)crossproof_divide(scaled, BILLION);
}

uint64_t crossproof_instructions_in(uint64_t ticks, uint32_t hz);

void crossproof_clock_init(void);

/* Both run with interrupts masked. The first always executes the same number of instructions after
 * it has read the clock, and the second before. It returns the instructions between the two
 * readings, or else calls crossproof_lose_count. */
void crossproof_clock_start(void);
uint64_t crossproof_clock_stop(void);
void crossproof_lose_count(const char *why);

/* Has crossproof_on_timer called after about this many instructions. Zero cancels that. */
void crossproof_set_alarm(uint32_t instructions);

/* Whether the program has taken the alarm or the vectors, or enabled another interrupt. */
bool crossproof_has_own_interrupts(void);

uint32_t crossproof_mask_interrupts(void); /* Returns what restores them. */
void crossproof_restore_interrupts(uint32_t state);

/* For an image with no probes: whether the code at this address, which need not be the start of an
 * instruction, may sleep or set the clock. */
bool crossproof_may_bend_time(const uint8_t *code);

/* Does all that a sleep does, except wait. Optional. */
void crossproof_skip_sleep(const crossproof_detour *detour);

/* ---- Code of known length, which calibrates the count. ---- */

int crossproof_call_on_stack(int (*work)(void), void *top);

/* Executes exactly SPIN_INSTRUCTIONS, and exactly one. */
#define SPIN_INSTRUCTIONS 512
int crossproof_spin(void);
int crossproof_return_at_once(void);

/* Lowers the stack pointer by more than SMALL_STEP, raises it and returns. */
#define MAKE_FRAME_INSTRUCTIONS 3
int crossproof_make_frame(void);

/* ---- Optional. ---- */

/* Called before any constructor, to set up whatever catches a bad access. */
void crossproof_watch_memory(void);
/* For a chip that lets some bad writes through: raises a fault if there was one. `thorough` is
 * for once a run, and may be slow. */
void crossproof_check_memory(bool thorough, uintptr_t pc, uintptr_t caller);

/* ---- Defined in this folder. ---- */

NORETURN void crossproof_start(void);
extern void (*crossproof_on_timer)(uintptr_t pc, uintptr_t caller, uintptr_t sp);
extern void (*crossproof_on_exit)(int status); /* Called by _exit, and does not return. */
NORETURN void crossproof_exit_now(int status);

/* For the program's constructors, and for its destructors and exit handlers. */
void crossproof_measure_stack(int (*work)(void));
NORETURN void crossproof_measured_exit(int status);

/* Reports a fault, first correcting its cause if the stack or the heap had run out. */
NORETURN void crossproof_raise(crossproof_fault fault);
NORETURN void crossproof_divided_by_zero(uintptr_t return_address);
void crossproof_note_failed_allocation(size_t size, uintptr_t return_address);

void crossproof_paint(uint32_t *start, uint32_t *end);
void *crossproof_grow_heap(size_t size); /* NULL if there is too little. */
size_t crossproof_heap_size(void); /* The most that it has been. */
bool crossproof_has_own_allocator(void);
size_t crossproof_sbrk_size(void); /* What the program's own allocator holds. */
size_t crossproof_free_memory(void);

/* malloc's own blocks, and what stands between them and the program under --inspect. Reached by
 * pointer, so that its code is not counted in an engine's flash. */
void *crossproof_allocate(size_t size, size_t alignment, uintptr_t return_address);
void crossproof_release(void *memory);
typedef struct {
    void *(*allocate)(size_t size, size_t alignment, uintptr_t return_address);
    bool (*owns)(void *memory);
    size_t (*size_of)(void *memory);
    void (*release)(void *memory);
} crossproof_heap_inspector;
extern const crossproof_heap_inspector *crossproof_inspector;

/* Counts the instructions of `work`, which runs on the stack below `top`. In count.c. */
void crossproof_calibrate(uint32_t *top);
int crossproof_run_counted(int (*work)(void), uint32_t *top);
bool crossproof_stop_counting(void); /* For work that exits. False if none was under way. */
uint64_t crossproof_count(const char **why_not);

/* Paints the stack below `top`, and more of it for a probe at `sp`. In stack.c. */
void crossproof_paint_stack(uint32_t *top);
void crossproof_paint_stack_around(uintptr_t sp);

/* Notes where a probe or the alarm found the stack pointer, or that the program has set another. */
void crossproof_see_stack(uintptr_t sp);
void crossproof_see_stack_switch(void);
bool crossproof_stack_was_switched(void);

/* The most that was used below `top` since it was painted; and by the program's own handlers. */
size_t crossproof_stack_used(uint32_t *top);
size_t crossproof_handler_stack_used(void);

#endif
