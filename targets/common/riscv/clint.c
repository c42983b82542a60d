/* The machine timer: a free-running 64-bit counter as the clock, and its compare register. */
#include "bare_metal.h"

typedef struct {
    uint32_t low, high;
} wide_register;

#define MTIMECMP ((volatile wide_register *)0x02004000)
#define MTIME ((volatile wide_register *)0x0200bff8)

/* Far from zero in both halves, so that time runs backward for a program that resets either. */
#define EPOCH 0x4000000080000000u
#define LONGEST_RUN ((uint64_t)1 << 48)

enum { TIMER_INTERRUPT = 1 << 7, WFI = 0x10500073 };

/* In vectors.S. */
uint32_t crossproof_enabled_interrupts(void);
void crossproof_enable_interrupts(uint32_t mask);
bool crossproof_has_our_vector(void);

static uint64_t first_value, deadline;

static uint64_t joined(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

static void set(volatile wide_register *to, uint64_t value) {
    to->high = (uint32_t)(value >> 32);
    to->low = (uint32_t)value;
}

/* With no branch. If the high half changes, the low half shows on which side it was read. */
static uint64_t now(void) {
    uint32_t before = MTIME->high, low = MTIME->low, after = MTIME->high;
    uint32_t is_late = (uint32_t)((int32_t)low >> 31);
    __asm__("" : "+r"(is_late));
    return joined((before & is_late) | (after & ~is_late), low);
}

void crossproof_clock_init(void) {
    set(MTIME, EPOCH);
    crossproof_set_alarm(0);
}

void crossproof_clock_start(void) { first_value = now(); }

uint64_t crossproof_clock_stop(void) {
    uint64_t ticks = now() - first_value;
    if (ticks < LONGEST_RUN)
        return crossproof_instructions_in(ticks, CROSSPROOF_TIMER_HZ);
    crossproof_lose_count("it writes to mtime, which counts them");
    return 0;
}

void crossproof_set_alarm(uint32_t instructions) {
    uint32_t ticks = ticks_in(instructions);
    uint32_t others = crossproof_enabled_interrupts() & ~TIMER_INTERRUPT;
    crossproof_enable_interrupts(instructions ? others | TIMER_INTERRUPT : others);
    set(MTIMECMP, deadline = now() + ticks);
}

bool crossproof_has_own_interrupts(void) {
    uint32_t enabled = crossproof_enabled_interrupts();
    return !crossproof_has_our_vector() || enabled & ~TIMER_INTERRUPT ||
           (enabled && joined(MTIMECMP->high, MTIMECMP->low) != deadline);
}

bool crossproof_may_bend_time(const uint8_t *code) {
    return (uintptr_t)code % 2 == 0 &&
           (code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24) == WFI;
}
