#define SPARE_THE_REFERENCE
#include "scenario.h"

#include "crossproof_platform.h"

/* Two instructions a turn. The count comes from memory, so that loading it always costs alike. */
static inline void spin(const volatile uint32_t *count) {
    uint32_t turns = *count;
#if defined(__thumb__)
    __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(turns) : : "cc");
#elif defined(__XTENSA__) || defined(__riscv)
    __asm__ volatile("1: addi %0, %0, -1\nbnez %0, 1b" : "+r"(turns));
#endif
    (void)turns;
}

#define SPIN(turns)                                                                                \
    static const volatile uint32_t count = turns;                                                  \
    spin(&count)

SCENARIO(spin_1) { SPIN(1); }
SCENARIO(spin_2) { SPIN(2); }
SCENARIO(spin_100) { SPIN(100); }
SCENARIO(spin_12345) { SPIN(12345); }
SCENARIO(spin_5000001) { SPIN(5000001); }     /* Past SysTick's 24 bits. */
SCENARIO(spin_430000000) { SPIN(430000000); } /* Past CCOUNT's 32. */

static volatile uint32_t turns_to_spin;

static int spin_as_told(void) {
    spin(&turns_to_spin);
    return 0;
}

/* Short runs end at every phase of the timer. The result is the first length that is wrong. */
SCENARIO(sweep) {
    uint64_t others = 0;
    crossproof_usage usage = {0};
    turns_to_spin = 1;
    crossproof_platform_measure(spin_as_told, &usage); /* Ends the harness's own measurement. */
    for (; turns_to_spin <= 100 && !result; turns_to_spin++) {
        crossproof_platform_measure(spin_as_told, &usage);
        if (turns_to_spin == 1)
            others = usage.instructions - 2;
        if (usage.instructions != others + 2 * turns_to_spin)
            result = turns_to_spin;
    }
}

#define FRAME(size, index)                                                                         \
    volatile char frame[size];                                                                     \
    frame[index] = 0;                                                                              \
    result = frame[index]

SCENARIO(nothing) {}
SCENARIO(frame_written_at_its_bottom) { FRAME(200000, 0); }
SCENARIO(frame_written_at_its_top) { FRAME(200000, 199999); }
SCENARIO(frame_of_megabytes) { FRAME(7000000, 0); }

__attribute__((noipa)) static void brief_frame(void) { FRAME(200000, 0); }

SCENARIO(brief_frame_late_in_a_run) {
    SPIN(1000000);
    brief_frame();
}

__attribute__((noipa)) static void unwritten_frame(void) { FRAME(200000, 199999); }
__attribute__((noipa)) static void unwritten_words(void) { FRAME(400, 399); }
__attribute__((noipa)) static void unwritten_array(int size) { FRAME(size, size - 1); }

#define LATE(call) SPIN(3000000); call; spin(&count)

SCENARIO(unwritten_frame_late_in_a_run) { LATE(unwritten_frame()); }
SCENARIO(unwritten_frame_of_a_few_words) { LATE(unwritten_words()); }
SCENARIO(unwritten_array_of_variable_length) { LATE(unwritten_array(150000)); }

__attribute__((noipa)) static void unwritten_frame_further_down(void) {
    FRAME(30000, 29999);
    unwritten_frame();
    result = frame[29999];
}

SCENARIO(unwritten_frame_deepest_in_one_call_of_many) {
    for (int i = 0; i < 1000; i++)
        i == 700 ? unwritten_frame_further_down() : unwritten_frame();
}

#define ARRAY(n) static const volatile int size = n; unwritten_array(size); result = 0

SCENARIO(array_100) { ARRAY(100); }
SCENARIO(array_900000) { ARRAY(900000); }

static void make_frames(const volatile uint32_t *count) {
    for (uint32_t left = *count; left; left--)
        unwritten_frame();
}

#define FRAMES(n) static const volatile uint32_t count = n; make_frames(&count)

SCENARIO(frames_1) { FRAMES(1); }
SCENARIO(frames_2) { FRAMES(2); }
SCENARIO(frames_50001) { FRAMES(50001); }

#if defined(__thumb__)
#define READ_SP(into) __asm__ volatile("mov %0, sp" : "=r"(into))
#elif defined(__XTENSA__)
#define READ_SP(into) __asm__ volatile("mov %0, a1" : "=r"(into))
#elif defined(__riscv)
#define READ_SP(into) __asm__ volatile("mv %0, sp" : "=r"(into))
#else
#define READ_SP(into) (into = 0)
#endif

static uintptr_t first_sp, lowest_sp;

__attribute__((noipa)) static void small_leaf(void) { FRAME(40, 39); READ_SP(lowest_sp); }

__attribute__((noipa)) static void descend(int levels) {
    FRAME(32, 31);
    levels ? descend(levels - 1) : small_leaf();
    result = frame[31];
}

/* These take less stack than printf, which would be the deepest. */
void crossproof_say(const char *text) __attribute__((weak));
void crossproof_say_number(size_t number) __attribute__((weak));

__attribute__((destructor)) static void print_depth(void) {
    if (first_sp) {
        crossproof_say("depth ");
        crossproof_say_number(first_sp - lowest_sp);
    }
}

SCENARIO(small_unwritten_frames) { READ_SP(first_sp); LATE(descend(0)); }
SCENARIO(small_frames_a_long_way_down) { READ_SP(first_sp); LATE(descend(50000)); }

/* On Arm a probe's exception frame takes the place of some paint. */
__attribute__((noipa)) static void count_unpainted(void) {
    uint32_t frame[100000], *volatile words = frame;
    int unpainted = 0;
    for (int i = 0; i < 100000; i++)
        unpainted += words[i] != 0xcdcdcdcd;
    result = unpainted > 128 ? unpainted : 0;
}

__attribute__((noipa)) static void keep_zeroes(int levels) {
    volatile uint32_t zeroes[4] = {0};
    levels ? keep_zeroes(levels - 1) : unwritten_words();
    result |= zeroes[0] | zeroes[3];
}

SCENARIO(deep_frame_is_painted) { count_unpainted(); }
SCENARIO(live_frames_are_not_painted) { keep_zeroes(5000); }

SCENARIO(reuses_the_heap) {
    for (int i = 0; i < 10; i++) {
        void *volatile first = malloc(30000), *volatile second = malloc(20000);
        free(first);
        free(second);
    }
}
