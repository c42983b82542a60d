/* The clock on Cortex-M: the board's counters if it has them, or else SysTick. */
#include "board_counters.h"
#include "systick.h"

enum { WFE = 0xbf20, WFI = 0xbf30 };

static counter_pair hz, first;

WEAK counter_pair crossproof_start_counters(void) { return (counter_pair){0, 0}; }
WEAK counter_pair crossproof_read_counters(void) { return (counter_pair){0, 0}; }
WEAK bool crossproof_counters_are_intact(void) { return true; }

static uint64_t time_by_counters(int (*work)(void)) {
    crossproof_clock_start();
    work();
    return crossproof_clock_stop();
}

void crossproof_clock_init(void) {
    hz = crossproof_start_counters();
    if (hz.fine && time_by_counters(crossproof_spin) - time_by_counters(crossproof_return_at_once) !=
                       SPIN_INSTRUCTIONS - 1)
        hz.fine = 0;
}

__attribute__((noipa)) void crossproof_clock_start(void) {
    if (hz.fine)
        first = crossproof_read_counters();
    else
        crossproof_systick_start();
}

__attribute__((noipa)) uint64_t crossproof_clock_stop(void) {
    if (!hz.fine)
        return crossproof_systick_stop();
    counter_pair now = crossproof_read_counters();
    uint32_t ratio = (uint32_t)crossproof_divide(hz.fine, hz.coarse);
    uint64_t roughly = crossproof_multiply(now.coarse - first.coarse, ratio);
    int32_t error = (int32_t)(now.fine - first.fine - (uint32_t)roughly);
    if ((uint32_t)error + 2 * ratio > 4 * ratio || !crossproof_counters_are_intact()) {
        crossproof_lose_count("it reprograms the board's timers, which count them");
        return 0;
    }
    return crossproof_instructions_in(roughly + error, hz.fine);
}

uint32_t crossproof_mask_interrupts(void) {
    uint32_t state;
    __asm__ volatile("mrs %0, primask\ncpsid i" : "=r"(state)::"memory");
    return state;
}

void crossproof_restore_interrupts(uint32_t state) {
    __asm__ volatile("msr primask, %0" ::"r"(state) : "memory");
}

bool crossproof_may_bend_time(const uint8_t *code) {
    if ((uintptr_t)code % 2 || code[1] != WFI >> 8)
        return false;
    bool ends_a_branch = code[-1] >> 3 == 0xf0 >> 3;
    return (code[0] == (uint8_t)WFI || code[0] == (uint8_t)WFE) && !ends_a_branch;
}
