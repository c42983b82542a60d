/* SysTick as the clock, for a board that has no counters. It is the alarm too. */
#ifndef CROSSPROOF_SYSTICK_H
#define CROSSPROOF_SYSTICK_H

#include "bare_metal.h"

void crossproof_systick_start(void);
uint64_t crossproof_systick_stop(void);

#endif
