/* Programs that move the stack pointer in ways that no compiler does, or take the vector table. */
#define SPARE_THE_REFERENCE
#include "cores.h"
#include "scenario.h"

#define SAVE_SP ON_EACH("mov %1, sp\n", "mv %1, sp\n", "mov %1, a1\n")
#define RESTORE_SP ON_EACH("\nmov sp, %1", "\nmv sp, %1", "\nmov a1, %1")
#define DOWN_32 ON_EACH("sub sp, #32\n", "addi sp, sp, -32\n", "addi a1, a1, -32\n")

/* Runs `text`, with `value` in %0, and then puts the stack pointer back. */
#define EXCURSION(text, value)                                                                     \
    uintptr_t given = (uintptr_t)(value), saved;                                                   \
    ASM(SAVE_SP text RESTORE_SP, : "+" LOW(given), "=&" LOW(saved)::"cc", "memory")

/* Each of these goes down by 6,400 bytes, and writes nothing there. */

SCENARIO(small_steps_in_a_loop) { EXCURSION("1:" DOWN_32 COUNT_DOWN, 200); }
SCENARIO(small_steps_in_a_row) { EXCURSION(".rept 200\n" DOWN_32 ".endr", 0); }

SCENARIO(alloca_in_a_loop) {
    static char *volatile last;
    static const volatile int times = 200;
    for (int i = times; i; i--)
        last = __builtin_alloca(32);
}

SCENARIO(loaded) {
    static uintptr_t lower;
    lower = (uintptr_t)__builtin_frame_address(0) - 6400;
#if __ARM_ARCH_ISA_THUMB == 1
    EXCURSION("ldr %0, [%0]\nmov sp, %0", &lower);
#else
    EXCURSION(ON_EACH("ldr sp, [%0]", "lw sp, 0(%0)", "l32i a1, %0, 0"), &lower);
#endif
}

#if __ARM_ARCH_ISA_THUMB >= 2
#define THUMB_2(text) EXCURSION(text, 6400)
#else
#define THUMB_2(text) small_steps_in_a_row()
#endif

SCENARIO(written_back) { THUMB_2(".rept 32\nldr %0, [sp, #-200]!\n.endr"); }
SCENARIO(last_in_an_it_block) { THUMB_2("cmp %0, #0\nit ne\nsubne.w sp, sp, %0"); }

SCENARIO(first_in_an_it_block) {
    THUMB_2("cmp %0, #0\nitet ne\nsubne.w sp, sp, %0\nmoveq %0, #1\nmovne %0, #0");
#if __ARM_ARCH_ISA_THUMB >= 2
    result = given;
#endif
}

SCENARIO(skipped_in_an_it_block) {
#if __ARM_ARCH_ISA_THUMB >= 2
    EXCURSION("cmp %0, #0\nite eq\nsubeq.w sp, sp, %0\nmovne %0, #0", 6400);
    result = given;
#endif
}

/* These have a stack in static memory. */

__attribute__((used, aligned(16))) char own_stack[4096];

SCENARIO(switched_by_a_move) {
    EXCURSION(ON_EACH("mov sp, %0", "mv sp, %0", "mov a1, %0"), own_stack + 4096);
}

SCENARIO(switched_by_a_constant) {
#if __ARM_ARCH_ISA_THUMB == 1
    EXCURSION("msr psp, %0\nmov %0, sp", own_stack + 4096);
#else
    EXCURSION(ON_EACH("ldr sp, =own_stack + 4096\nmov %0, sp", "la sp, own_stack + 4096\nmv %0, sp",
                      "movi a1, own_stack + 4096\nmov %0, a1"), 0);
#endif
    result = given != (uintptr_t)own_stack + 4096;
}

/* Any exception would hang in these vectors. */

__attribute__((aligned(1024))) static void hang(void) {
    ASM(ON_EACH("udf #0", "1: j 1b", ".rept 400\nill\n.endr"));
}

static void with_own_vectors(void (*work)(void)) {
    static void (*table[64])(void) __attribute__((aligned(256)));
    uint32_t ours = 0;
    table[3] = table[15] = hang;
    ON_EACH(ours = VTOR, READ("csrr %0, mtvec", ours), READ("rsr %0, vecbase", ours));
    ON_EACH(VTOR = (uintptr_t)table, WRITE("csrw mtvec, %0", hang), WRITE("wsr %0, vecbase", hang));
    work();
    ON_EACH(VTOR = ours, WRITE("csrw mtvec, %0", ours), WRITE("wsr %0, vecbase", ours));
}

__attribute__((noipa)) static void short_work(void) { spin(100000); }

__attribute__((noipa)) static void long_work_in_a_large_frame(void) {
    volatile char frame[1000];
    frame[999] = 0;
    spin(6000000);
}

SCENARIO(own_vectors_briefly) { with_own_vectors(short_work); }
SCENARIO(own_vectors) { with_own_vectors(long_work_in_a_large_frame); }

SCENARIO(probe_with_faults_masked) {
#if __ARM_ARCH_ISA_THUMB >= 2
    ASM("cpsid f");
    long_work_in_a_large_frame();
    ASM("cpsie f");
#endif
}

/* As the Pico SDK does it: a copy of the table in RAM, with one handler changed. */

static void handler(void) {
    volatile char frame[2000];
    frame[1999] = 0;
    spin(3000);
}

SCENARIO(own_handler) {
#ifdef __thumb__
    static void (*table[48])(void) __attribute__((aligned(256)));
    for (int i = 0; i < 48; i++)
        table[i] = ((void (**)(void))VTOR)[i];
    table[14] = handler;
    VTOR = (uintptr_t)table;
    REGISTER(0xe000ed04) = 1 << 28; /* Pends PendSV. */
    ASM("isb");
    spin(6000000);
#endif
}
