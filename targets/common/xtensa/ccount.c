/* CCOUNT, a free-running 32-bit counter, as the clock. Its first compare register is the alarm, and
 * its second shows whether the counter has gone all the way round. */
#include "bare_metal.h"

#define READ(name, into) __asm__ volatile("rsr %0, " name : "=r"(into)::"memory")
#define WRITE(name, value) __asm__ volatile("wsr %0, " name "\nrsync" ::"r"(value) : "memory")

enum { TIMER_INTERRUPT = 1 << 6, INTERRUPT_LEVEL = 15, CCOUNT = 234 };
enum { WSR = 0x13, XSR = 0x61, WAITI = 0x70 };

/* In vectors.S. */
extern const char crossproof_vectors[];
uint32_t crossproof_swap_ccompare1(uint32_t value);

static uint32_t first_value, deadline, full_turn;

void crossproof_clock_init(void) { crossproof_set_alarm(0); }

void crossproof_clock_start(void) {
    uint32_t now;
    READ("ccount", now);
    first_value = now;
    crossproof_swap_ccompare1(full_turn = now - 1);
}

uint64_t crossproof_clock_stop(void) {
    uint32_t now, pending, still_pending;
    READ("ccount", now);
    READ("interrupt", pending);
    bool is_intact = crossproof_swap_ccompare1(now) == full_turn; /* Clears its interrupt. */
    READ("interrupt", still_pending);
    if (!is_intact)
        crossproof_lose_count("it takes over CCOMPARE1, which shows whether CCOUNT has wrapped");
    else if (pending & ~still_pending)
        crossproof_lose_count("it masks the timer's interrupt for so long that CCOUNT wraps");
    return crossproof_instructions_in(now - first_value, CROSSPROOF_TIMER_HZ);
}

void crossproof_set_alarm(uint32_t instructions) {
    uint32_t ticks = ticks_in(instructions), now, enabled;
    READ("intenable", enabled);
    WRITE("intenable", instructions ? enabled | TIMER_INTERRUPT : enabled & ~TIMER_INTERRUPT);
    READ("ccount", now);
    WRITE("ccompare0", deadline = now + ticks);
}

bool crossproof_has_own_interrupts(void) {
    uint32_t vectors, enabled, compare;
    READ("vecbase", vectors);
    READ("intenable", enabled);
    READ("ccompare0", compare);
    return vectors != (uintptr_t)crossproof_vectors || enabled & ~TIMER_INTERRUPT ||
           (enabled && compare != deadline);
}

uint32_t crossproof_mask_interrupts(void) {
    uint32_t state;
    __asm__ volatile("rsil %0, 15" : "=r"(state)::"memory");
    return state;
}

void crossproof_restore_interrupts(uint32_t state) { WRITE("ps", state); }

/* WAITI also sets the interrupt level, which outlasts the handler. */
void crossproof_skip_sleep(const crossproof_detour *detour) {
    uint32_t state;
    READ("ps", state);
    WRITE("ps", (state & ~INTERRUPT_LEVEL) | (detour->original[1] & INTERRUPT_LEVEL));
}

bool crossproof_may_bend_time(const uint8_t *code) {
    bool sleeps = code[0] == 0 && code[1] == WAITI && code[2] == 0;
    return sleeps || (code[0] % 16 == 0 && code[1] == CCOUNT && (code[2] == WSR || code[2] == XSR));
}
