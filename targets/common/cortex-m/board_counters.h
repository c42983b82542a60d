/* Two free-running counters of the board's, which go on whatever a program does to SysTick. */
#ifndef CROSSPROOF_BOARD_COUNTERS_H
#define CROSSPROOF_BOARD_COUNTERS_H

#include "bare_metal.h"

/* The fine one ticks over twice an instruction. The coarse one tells how often that has wrapped. */
typedef struct {
    uint32_t fine, coarse;
} counter_pair;

/* Returns their rates in Hz, or zeroes if the board has none. */
counter_pair crossproof_start_counters(void);

/* Always executes the same number of instructions. */
counter_pair crossproof_read_counters(void);

/* False if the program has stopped them or changed their settings. */
bool crossproof_counters_are_intact(void);

/* Reads a word, or gives zero in place of a bus fault. In vectors.S. */
uint32_t crossproof_try_read(uintptr_t address);

#endif
