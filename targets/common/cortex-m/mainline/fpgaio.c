/* The counters in the FPGA of Arm's MPS2 and MPS3 boards. */
#include "../board_counters.h"

#ifdef CROSSPROOF_FPGAIO

#define CLK100HZ (*(volatile uint32_t *)(CROSSPROOF_FPGAIO + 0x14))
#define COUNTER (*(volatile uint32_t *)(CROSSPROOF_FPGAIO + 0x18))
#define MPU_CTRL (*(volatile uint32_t *)0xe000ed94)

/* The MPU keeps the program away from them, and is off only while we look. */
static uint32_t set_mpu(uint32_t control) {
    uint32_t before = MPU_CTRL;
    MPU_CTRL = control;
    __asm__ volatile("dsb\nisb" ::: "memory");
    return before;
}

/* A project's target may have kept our address and chosen another board. */
counter_pair crossproof_start_counters(void) {
    uint32_t control = set_mpu(0);
    bool is_there = crossproof_try_read((uintptr_t)&COUNTER) != 0;
    set_mpu(control);
    return is_there ? (counter_pair){CROSSPROOF_FPGAIO_HZ, 100} : (counter_pair){0, 0};
}

counter_pair crossproof_read_counters(void) {
    uint32_t control = set_mpu(0);
    counter_pair now = {COUNTER, CLK100HZ};
    set_mpu(control);
    return now;
}

#endif
