/* Programs that get in the way of the count. Each spins for 12 million instructions. */
#define SPARE_THE_REFERENCE
#include "cores.h"
#include "scenario.h"

enum { TURNS = 6000000 };

static uint32_t state;

static inline void mask(void) {
    ON_EACH(ASM("cpsid i"), ASM("csrci mstatus, 8"), READ("rsil %0, 15", state));
}

static inline void unmask(void) {
    ON_EACH(ASM("cpsie i"), ASM("csrsi mstatus, 8"), WRITE("wsr %0, ps", state));
}

static inline void wait_for_interrupt(void) { ASM(ON_EACH("wfi", "wfi", "waiti 0")); }

__attribute__((noipa)) static void large_frame(void) {
    volatile char frame[100000];
    frame[99999] = 0;
}

SCENARIO(masked) { mask(); spin(TURNS); unmask(); }
SCENARIO(left_masked) { mask(); spin(TURNS); }

SCENARIO(masked_round_a_probe) {
    uint32_t now = 0;
    mask();
    large_frame();
    spin(TURNS);
    ON_EACH(READ("mrs %0, primask", now), READ("csrr %0, mstatus", now), READ("rsr %0, ps", now));
    result = ON_EACH(now != 1, now & 8, (now & 15) != 15) + 0;
    unmask();
}

SCENARIO(masked_by_priority) {
#if __ARM_ARCH_ISA_THUMB >= 2
    REGISTER(0xe000ed20) = 0xc0000000; /* SysTick's priority */
    WRITE("msr basepri, %0", 0x40);
#endif
    spin(TURNS);
}

static inline void mask_faults(void) {
#if __ARM_ARCH_ISA_THUMB >= 2
    ASM("cpsid f");
#endif
}

static inline void unmask_faults(void) {
#if __ARM_ARCH_ISA_THUMB >= 2
    ASM("cpsie f");
#endif
}

SCENARIO(faults_masked) { large_frame(); mask_faults(); spin(TURNS); unmask_faults(); }

SCENARIO(timer_stopped) {
    ON_EACH(SYST_CSR = 0, WRITE("csrw mie, %0", 0), WRITE("wsr %0, intenable", 0));
    spin(TURNS);
}

SCENARIO(timer_reprogrammed) {
    ON_EACH((SYST_RVR = 0xffffff, SYST_CVR = 0, SYST_CSR = 5), REGISTER(0x02004004) = -1,
            WRITE("wsr %0, ccompare0", 0));
    spin(TURNS / 2);
    large_frame();
    spin(TURNS / 2);
}

SCENARIO(timer_made_fast) {
    ON_EACH((SYST_RVR = 100, SYST_CVR = 0), REGISTER(0x02004004) = 0, );
    spin(TURNS);
}

SCENARIO(cycle_counter_reset) {
    spin(TURNS / 2);
    ON_EACH(SYST_CVR = 0, WRITE("csrw mcycle, %0", 0), WRITE("wsr %0, ccount", 0));
    spin(TURNS / 2);
}

SCENARIO(sleeps) { spin(TURNS); wait_for_interrupt(); wait_for_interrupt(); }
SCENARIO(sleeps_masked) { mask(); wait_for_interrupt(); unmask(); spin(TURNS); }

static void repeat(const volatile uint32_t *times) {
    for (uint32_t left = *times; left; left--) {
        wait_for_interrupt();
        ON_EACH(, , WRITE("wsr %0, ccount", left << 20));
    }
}

#define REPEAT(n) static const volatile uint32_t times = n; repeat(&times)

SCENARIO(repeats_1) { REPEAT(1); }
SCENARIO(repeats_2) { REPEAT(2); }
SCENARIO(repeats_5001) { REPEAT(5001); }

/* No count can be had from these. */

SCENARIO(clock_reset) {
#ifdef CROSSPROOF_FPGAIO
    REGISTER(0xe000ed94) = 0; /* The MPU */
    REGISTER(CROSSPROOF_FPGAIO + 0x18) = 0x80000000;
#else
    ON_EACH(REGISTER(0x4000900c) = 1, REGISTER(0x0200bff8) = 0,
            ASM(".byte 0x20, 241, 0x13")); /* wsr a2, ccompare1 */
#endif
    spin(TURNS);
}

SCENARIO(sleeps_on_its_own_timer) {
    uint32_t now = 0;
    ON_EACH((SYST_RVR = 10000, SYST_CVR = 0), REGISTER(0x02004000) = REGISTER(0x0200bff8) + 10000,
            READ("rsr %0, ccount", now); WRITE("wsr %0, ccompare0", now + 10000));
    wait_for_interrupt();
}
