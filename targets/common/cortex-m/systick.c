/* SysTick, a 24-bit counter that runs downward. */
#include "systick.h"

typedef struct {
    uint32_t control, reload, value;
} systick_registers;

#define SYSTICK ((volatile systick_registers *)0xe000e010)
#define NVIC_ISER ((volatile uint32_t *)0xe000e100)
#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define VTOR (*(volatile uint32_t *)0xe000ed08)

enum { ENABLE = 1, RUN_ON_CPU_CLOCK_WITH_INTERRUPT = 7, MAX_VALUE = 0xffffff };
enum { CLEAR_PENDING_SYSTICK = 1 << 25, SYSTICK_IS_PENDING = 1 << 26 };
enum { ACTIVE_EXCEPTION = 0x1ff, SYSTICK_EXCEPTION = 15 };

/* In instructions. An alarm that is later than this may have been masked for whole turns. */
enum { LONGEST_DELAY = 1 << 12 };

extern const char crossproof_vectors[];

static uint32_t first_value;

static void restart(void) {
    SYSTICK->control = 0;
    ICSR = CLEAR_PENDING_SYSTICK;
    if (!first_value)
        return;
    SYSTICK->reload = first_value;
    SYSTICK->value = 0;
    SYSTICK->control = RUN_ON_CPU_CLOCK_WITH_INTERRUPT;
    while (SYSTICK->value == 0) {
    }
    SYSTICK->reload = MAX_VALUE; /* Past zero, it now goes on counting modulo 2^24. */
}

void crossproof_set_alarm(uint32_t instructions) {
    first_value = ticks_in(instructions);
    restart();
}

static bool is_as_we_left_it(void) {
    uint32_t control = SYSTICK->control & RUN_ON_CPU_CLOCK_WITH_INTERRUPT;
    if (!first_value)
        return !(control & ENABLE);
    return control == RUN_ON_CPU_CLOCK_WITH_INTERRUPT && SYSTICK->reload == MAX_VALUE;
}

bool crossproof_has_own_interrupts(void) {
    return VTOR != (uintptr_t)crossproof_vectors || NVIC_ISER[0] || NVIC_ISER[1] ||
           !is_as_we_left_it();
}

void crossproof_systick_start(void) {
    if (!crossproof_has_own_interrupts())
        restart();
}

/* Loading the first value takes one tick, and the counter does not show the tick under way. */
static uint32_t ticks_until(uint32_t value) { return (first_value + 2 - value) & MAX_VALUE; }

uint64_t crossproof_systick_stop(void) {
    /* In QEMU the value is stale for the one instruction in which it expires. So read it in two
     * instructions in a row, and believe the one that is further on. */
    uint32_t first, second;
    __asm__ volatile("ldr %0, [%2]\n"
                     "ldr %1, [%2]"
                     : "=&l"(first), "=&l"(second)
                     : "l"(&SYSTICK->value)
                     : "memory");
    uint32_t state = ICSR;
    uint32_t by_first = ticks_until(first) + ticks_in(1), by_second = ticks_until(second);
    uint32_t ticks = by_first > by_second ? by_first : by_second;

    bool has_rung = state & SYSTICK_IS_PENDING || (state & ACTIVE_EXCEPTION) == SYSTICK_EXCEPTION;
    uint32_t margin = ticks_in(LONGEST_DELAY);
    bool is_on_time = has_rung ? ticks + margin - first_value < 2 * margin : ticks < first_value + 4;
    if (!first_value || crossproof_has_own_interrupts() || !is_on_time)
        crossproof_lose_count("it masks interrupts for long or takes over SysTick, and this board "
                              "has no other counter");
    return crossproof_instructions_in(ticks, CROSSPROOF_TIMER_HZ);
}
