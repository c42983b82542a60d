/* Counts cycles with CCOUNT, in the simulator's cycle-accurate mode. The counter has 32 bits, so a
 * timer interrupt reads it four times in each turn. */
#include "cadence.h"

#ifndef CROSSPROOF_CYCLES

int crossproof_run_timed(int (*work)(void)) { return work(); }
int crossproof_run_untimed(int (*chore)(void)) { return chore(); }

#elif !defined(CROSSPROOF_HAS_XTOS) || XCHAL_NUM_TIMERS < 1
#error "cycle_accurate needs XTOS, and a core with a timer."
#else

enum { PERIOD = 1 << 30, LONGEST_DELAY = 1 << 24 };

static volatile uint32_t periods, deadline;
static const char *volatile why_lost;
static uint64_t started, paused, total, call_cost;
static bool is_running, is_set_up;

static void on_timer(void *unused) {
    (void)unused;
    if (xthal_get_ccount() - deadline > LONGEST_DELAY)
        why_lost = "it masks interrupts for so long that CCOUNT may have wrapped, or it sets CCOUNT";
    periods++;
    xthal_set_ccompare(0, deadline += PERIOD);
}

static uint64_t now(void) {
    uint32_t whole, part;
    do {
        whole = periods;
        part = xthal_get_ccount() - (deadline - PERIOD);
    } while (whole != periods);
    return (uint64_t)whole * PERIOD + part;
}

static int nothing(void) { return 0; }

NOINLINE static int timed(int (*volatile work)(void)) {
    is_running = true;
    started = now();
    const int result = work();
    total = now() - started;
    is_running = false;
    return result;
}

static void set_up(void) {
    is_set_up = true;
    xtos_set_interrupt_handler(XCHAL_TIMER0_INTERRUPT, on_timer, NULL, NULL);
    xthal_set_ccompare(0, deadline = xthal_get_ccount() + PERIOD);
    xtos_interrupt_enable(XCHAL_TIMER0_INTERRUPT);
    timed(nothing); /* Which fills the caches. */
    timed(nothing);
    call_cost = total;
}

int crossproof_run_timed(int (*work)(void)) {
    if (!is_set_up)
        set_up();
    return timed(work);
}

int crossproof_run_untimed(int (*chore)(void)) {
    if (!is_running)
        return chore();
    is_running = false;
    paused = now();
    const int result = chore();
    started += now() - paused;
    is_running = true;
    return result;
}

static uint64_t less_the_call(uint64_t cycles) { return cycles > call_cost ? cycles - call_cost : 0; }

uint64_t crossproof_platform_progress(void) { return less_the_call(paused - started); }

uint64_t crossproof_platform_cycles(const char **why_not) {
    uint32_t pending;
    __asm__ volatile("rsr %0, interrupt" : "=r"(pending));
    *why_not = why_lost;
    if (xthal_get_ccompare(0) != deadline)
        *why_not = "it takes over CCOMPARE0, which counts the turns of CCOUNT";
    else if (pending >> XCHAL_TIMER0_INTERRUPT & 1)
        *why_not = "it masks the timer's interrupt, which counts the turns of CCOUNT";
    if (*why_not)
        return CROSSPROOF_UNMEASURED;
    return less_the_call(is_running ? now() - started : total); /* A program may exit in its work. */
}

#endif
