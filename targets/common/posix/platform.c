/* Memory on Linux. The engine gets a stack of its own, whose size no `ulimit` decides. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "posix.h"

/* Not the byte that the bare-metal targets use: a result that depends on uninitialised memory
 * must not agree with its reference. */
enum { UNINITIALISED_BYTE = 0x5b, PAINTED_STACK_SIZE = 256 << 10 };

/* Wide enough that a huge frame lands in it, rather than beyond it. */
#define STACK_GAP_SIZE ((size_t)1 << (sizeof(size_t) > 4 ? 32 : 28))

extern char crossproof_stack_size[]; /* A number, from the linker's command line. */
extern char __executable_start[], etext[];

/* In checkers/memcheck.c. Valgrind sizes the stack itself, and takes seconds over the gap. */
bool crossproof_is_under_valgrind(void) __attribute__((weak));

static char *stack_gap;
static int (*pending_work)(void);
static int work_result;

bool crossproof_is_below_stack(uintptr_t address) {
    return stack_gap && address - (uintptr_t)stack_gap < STACK_GAP_SIZE;
}

void crossproof_note_engine_stack(uintptr_t sp) {
    size_t size = (size_t)crossproof_stack_size;
    if (stack_gap && sp - (uintptr_t)stack_gap < STACK_GAP_SIZE + size) {
        const char *bottom = stack_gap + STACK_GAP_SIZE;
        crossproof_note_stack(sp, bottom, bottom + size, __executable_start, etext);
    }
}

static void give_up(const char *message) {
    perror(message);
    exit(2);
}

static stack_t engine_stack(void) {
    size_t size = (size_t)crossproof_stack_size;
    if (!stack_gap) {
        stack_gap = mmap(NULL, STACK_GAP_SIZE + size, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (stack_gap == MAP_FAILED ||
            mprotect(stack_gap + STACK_GAP_SIZE, size, PROT_READ | PROT_WRITE) != 0)
            give_up("crossproof: cannot map the engine's stack");
    }
    char *bottom = stack_gap + STACK_GAP_SIZE;
    size_t painted = size < PAINTED_STACK_SIZE ? size : PAINTED_STACK_SIZE;
    memset(bottom + size - painted, UNINITIALISED_BYTE, painted);
    return (stack_t){.ss_sp = bottom, .ss_size = size};
}

static void do_pending_work(void) { work_result = pending_work(); }

int crossproof_platform_measure(int (*work)(void), crossproof_usage *usage) {
    static ucontext_t harness, engine;
    (void)usage; /* A workstation's figures say nothing about a chip's. */
    if (crossproof_is_under_valgrind && crossproof_is_under_valgrind())
        return work();
    mallopt(M_PERTURB, ~UNINITIALISED_BYTE & 0xff);
    pending_work = work;
    getcontext(&engine);
    engine.uc_stack = engine_stack();
    engine.uc_link = &harness;
    makecontext(&engine, do_pending_work, 0);

    crossproof_sample_positions(true);
    if (swapcontext(&harness, &engine) != 0)
        give_up("crossproof: cannot switch to the engine's stack");
    crossproof_sample_positions(false);
    return work_result;
}

int crossproof_platform_uncounted(int (*chore)(void)) { return chore(); }

void *crossproof_platform_reserve(size_t size, size_t *available) {
    /* A mapping each, so that a long overrun cannot reach malloc's own records. */
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        *available = SIZE_MAX;
        return NULL;
    }
    return memset(memory, UNINITIALISED_BYTE, size);
}
