/* Makes the stand-in's start-up code behave as the vendor's: it measures nothing, leaves the timer
 * to the program, and knows nothing of crossproof's fault line. */
#include <stdlib.h>
#include <xtensa/config/core.h>
#include <xtensa/hal.h>
#include <xtensa/xtruntime.h>

#include "bare_metal.h"

static xtos_handler timer_handler, exception_handlers[64];
static void *timer_argument;

void crossproof_measure_stack(int (*work)(void)) { work(); }
void crossproof_measured_exit(int status) { exit(status); }

unsigned xthal_get_ccount(void) {
    unsigned value;
    __asm__ volatile("rsr %0, ccount" : "=r"(value));
    return value;
}

unsigned xthal_get_ccompare(int timer) {
    unsigned value;
    __asm__ volatile("rsr %0, ccompare0" : "=r"(value));
    return value + timer;
}

void xthal_set_ccompare(int timer, unsigned value) {
    __asm__ volatile("wsr %0, ccompare0\nrsync" ::"r"(value + timer));
}

static void on_timer(uintptr_t pc, uintptr_t caller, uintptr_t sp) {
    timer_handler(timer_argument);
}

int32_t xtos_set_interrupt_handler(uint32_t number, xtos_handler handler, void *argument,
                                   xtos_handler *previous) {
    timer_handler = handler;
    timer_argument = argument;
    crossproof_on_timer = on_timer;
    return number != XCHAL_TIMER0_INTERRUPT;
}

int32_t xtos_interrupt_enable(uint32_t number) {
    __asm__ volatile("wsr %0, intenable\nrsync" ::"r"(1 << number));
    return 0;
}

int32_t xtos_set_exception_handler(uint32_t cause, xtos_handler handler, xtos_handler *previous) {
    exception_handlers[cause] = handler;
    return 0;
}

void crossproof_handle_fault(uintptr_t pc, uintptr_t caller, uintptr_t sp, uint32_t code,
                             uintptr_t address) {
    if (code < 64 && exception_handlers[code])
        exception_handlers[code](&pc);
    crossproof_say("*WARNING* Unhandled user exception\n");
    crossproof_exit_now(255);
}
