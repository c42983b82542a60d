/* The nRF51's second and third timers, as the board's counters. QEMU gives both 32 bits. */
#include "../common/cortex-m/board_counters.h"

#define FINE ((volatile uint32_t *)0x40009000)
#define COARSE ((volatile uint32_t *)0x4000a000)

/* In words. */
enum { START = 0, CAPTURE = 0x40 / 4, BITMODE = 0x508 / 4, PRESCALER = 0x510 / 4, CC = 0x540 / 4 };
enum { HZ = 16000000, COARSE_PRESCALER = 9, BITS_32 = 3 };

static void start(volatile uint32_t *timer, uint32_t prescaler) {
    timer[BITMODE] = BITS_32;
    timer[PRESCALER] = prescaler;
    timer[START] = 1;
}

static uint32_t capture(volatile uint32_t *timer) {
    timer[CAPTURE] = 1;
    return timer[CC];
}

counter_pair crossproof_start_counters(void) {
    start(FINE, 0);
    start(COARSE, COARSE_PRESCALER);
    return (counter_pair){HZ, HZ >> COARSE_PRESCALER};
}

counter_pair crossproof_read_counters(void) {
    uint32_t fine = capture(FINE);
    return (counter_pair){fine, capture(COARSE)};
}

bool crossproof_counters_are_intact(void) {
    return FINE[BITMODE] == BITS_32 && FINE[PRESCALER] == 0 && capture(FINE) != capture(FINE);
}
