/* Counts instructions from a clock.
 *
 * The emulator gives each instruction a fixed time of over two ticks, so ticks round to an exact
 * count. The alarm's handler, and a probe that needs attention, stop the clock for all that varies.
 * What they execute while it runs is the same every time, and is found by timing code of known
 * length. So is the cost of a plain probe.
 */
#include "bare_metal.h"

/* In instructions. */
enum { SLICE = 1 << 20 };
enum { INSTRUCTIONS_PER_POSITION = 1 << 25 };

enum { CHORE_STACK_SIZE = 1280 };

static struct {
    uint64_t instructions, next_position, traps, pauses, chores;
    uint32_t interrupts, slice;
    bool is_running;
    const char *why_lost;
} run;

static uint32_t call_cost, interrupt_cost, trap_cost, pause_cost, chore_cost;
static uint64_t progress_at_start; /* What the sums give for a chore that comes first of all. */
static const char *why_never_counted;

uint64_t crossproof_multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1)
            product += a;
    return product;
}

uint64_t crossproof_divide(uint64_t dividend, uint64_t divisor) {
    uint64_t quotient = 0, bit = 1;
    for (; divisor && divisor <= dividend >> 1; divisor <<= 1)
        bit <<= 1;
    for (; bit; divisor >>= 1, bit >>= 1)
        if (dividend >= divisor) {
            dividend -= divisor;
            quotient |= bit;
        }
    return quotient;
}

uint64_t crossproof_instructions_in(uint64_t ticks, uint32_t hz) {
    uint64_t rate = TICK_RATE(hz), billions = crossproof_divide(ticks, rate);
    uint64_t rest = ticks - crossproof_multiply(rate, billions);
    return crossproof_multiply(BILLION, billions) +
           crossproof_divide(crossproof_multiply(BILLION, rest) + rate / 2, rate);
}

void crossproof_lose_count(const char *why) {
    if (!run.why_lost)
        run.why_lost = why;
}

static void add(uint64_t instructions) {
    run.instructions += instructions;
    run.traps += crossproof_probed.traps;
    crossproof_probed.traps = 0;
}

__attribute__((noinline)) static void next_slice(uint64_t instructions, uintptr_t pc,
                                                 uintptr_t caller, uintptr_t sp) {
    add(instructions);
    run.interrupts++;
    /* Neither need fault by itself: a frame may be written only at its top, and empty memory may
     * decode as instructions. */
    if (is_below_stack(sp) || !is_code(pc))
        crossproof_raise((crossproof_fault){"bad-address", pc, caller, sp, pc, 0});
    crossproof_see_stack(sp);

    if (run.instructions >= run.next_position) {
        run.next_position = run.instructions + INSTRUCTIONS_PER_POSITION;
        crossproof_check_memory(false, pc, caller);
        note_stack(sp);
        crossproof_report_position(is_stub(pc) ? crossproof_probe_under_way() : pc, caller);
    }
    crossproof_set_alarm(run.slice);
}

static void on_timer(uintptr_t pc, uintptr_t caller, uintptr_t sp) {
    if (!run.is_running) { /* The program has left the timer going. */
        crossproof_set_alarm(0);
        return;
    }
    next_slice(crossproof_clock_stop(), pc, caller, sp);
    crossproof_clock_start();
}

/* Only our own alarm could end most sleeps, so they are skipped, as a core is free to do. */
static uintptr_t after_sleep(const crossproof_detour *detour) {
    if (!crossproof_has_own_interrupts()) {
        crossproof_skip_sleep(detour);
        return detour->to;
    }
    crossproof_lose_count("it sleeps until an interrupt of its own, and the clock runs on");
    return detour->to + SLEEPING_STUB;
}

__attribute__((noinline)) static uintptr_t attend(uint64_t instructions, const char *why_lost,
                                                  const crossproof_detour *detour, uintptr_t sp) {
    if (detour->kind == DETOUR_SETS_CLOCK && !is_stub(detour->to)) {
        /* That reading means nothing. Since the last there was the instruction, and a pause. */
        instructions = 1 + trap_cost + pause_cost;
        run.why_lost = why_lost;
    }
    add(instructions);
    run.pauses++;
    if (detour->kind == DETOUR_SETS_CLOCK && !crossproof_has_own_interrupts())
        crossproof_set_alarm(run.slice);
    if (detour->kind == DETOUR_SWITCHES_STACK)
        crossproof_see_stack_switch();
    crossproof_see_stack(sp);
    if (sp - (uintptr_t)crossproof_stack_bottom < crossproof_probed.unpainted)
        crossproof_paint_stack_around(sp);
    return detour->kind == DETOUR_SLEEPS ? after_sleep(detour) : detour->to;
}

uintptr_t crossproof_attend_to_probe(const crossproof_detour *detour, uintptr_t sp) {
    if (!run.is_running)
        return detour->kind == DETOUR_SLEEPS ? after_sleep(detour) : detour->to;
    const char *why_lost = run.why_lost;
    uintptr_t resume = attend(crossproof_clock_stop(), why_lost, detour, sp);
    crossproof_clock_start();
    return resume;
}

static int (*pending_chore)(void);

/* A probe in the chore must neither count nor take this stack for one of the program's own. */
__attribute__((noinline)) static int do_chore(uint64_t instructions) {
    add(instructions);
    run.chores++;
    run.is_running = false;
    const uintptr_t lowest_sp = crossproof_probed.lowest_sp;
    int result = pending_chore();
    crossproof_probed.lowest_sp = lowest_sp;
    crossproof_probed.traps = 0;
    run.is_running = true;
    return result;
}

static int do_chore_off_the_clock(void) {
    int result = do_chore(crossproof_clock_stop());
    crossproof_clock_start();
    return result;
}

int crossproof_platform_uncounted(int (*chore)(void)) {
    static char stack[CHORE_STACK_SIZE] __attribute__((aligned(16)));
    if (!run.is_running)
        return chore();
    pending_chore = chore;
    uint32_t state = crossproof_mask_interrupts();
    int result = crossproof_call_on_stack(do_chore_off_the_clock, stack + sizeof stack);
    crossproof_restore_interrupts(state);
    return result;
}

__attribute__((noinline)) static void finish(uint64_t instructions) {
    add(instructions);
    run.is_running = false;
    crossproof_probed.unpainted = 0;
    crossproof_probed.highest_sp = (uintptr_t)crossproof_ram_end;
    if (!crossproof_has_own_interrupts())
        crossproof_set_alarm(0);
}

__attribute__((noipa)) bool crossproof_stop_counting(void) {
    uint32_t state = crossproof_mask_interrupts();
    bool was_running = run.is_running;
    if (was_running)
        finish(crossproof_clock_stop());
    crossproof_restore_interrupts(state);
    return was_running;
}

/* One copy of this code for calibration and measurement alike, so that its cost is the same. */
__attribute__((noipa)) static int run_timed(int (*work)(void), void *top, uint32_t slice) {
    uint32_t state = crossproof_mask_interrupts();
    run.instructions = run.traps = run.pauses = run.chores = 0;
    run.interrupts = crossproof_probed.traps = 0;
    run.next_position = SLICE;
    run.slice = slice;
    run.why_lost = NULL;
    run.is_running = true;
    crossproof_probed.lowest_sp = (uintptr_t)top;
    crossproof_probed.highest_sp = (uintptr_t)crossproof_stack_top;
    if (!crossproof_has_own_interrupts())
        crossproof_set_alarm(slice);
    crossproof_clock_start();
    crossproof_restore_interrupts(state);
    int result = crossproof_call_on_stack(work, top);
    crossproof_stop_counting();
    return result;
}

int crossproof_run_counted(int (*work)(void), uint32_t *top) {
    return run_timed(work, top, crossproof_probes.traps_are_taken ? 0 : SLICE);
}

static uint64_t instructions_of_work(void) {
    return run.instructions - call_cost - (uint64_t)run.interrupts * interrupt_cost -
           run.traps * trap_cost - run.pauses * pause_cost - run.chores * chore_cost;
}

/* Finds what each of `events` added to a run that was `expected` long. False if they differed. */
static bool find_cost(uint32_t *cost, uint64_t events, uint64_t expected) {
    if (events)
        *cost = (uint32_t)((instructions_of_work() - expected) / events);
    return instructions_of_work() == expected;
}

static int (*volatile chore_runner)(int (*chore)(void));
static uint64_t at_chore;

static int note_instructions(void) {
    at_chore = instructions_of_work();
    return 0;
}

static int run_empty_chore(void) { return chore_runner(note_instructions); }

/* A chore is to cost what a function that does nothing would. */
static bool find_chore_cost(uint32_t *top) {
    chore_runner = (int (*)(int (*)(void)))(void (*)(void))crossproof_return_at_once;
    run_timed(run_empty_chore, top, SLICE);
    uint64_t without = instructions_of_work();
    chore_runner = crossproof_platform_uncounted;
    run_timed(run_empty_chore, top, SLICE);
    const bool is_steady = find_cost(&chore_cost, run.chores, without);
    progress_at_start = at_chore - chore_cost;
    return is_steady;
}

/* False if the clock does not count as this file assumes. */
static bool find_costs(uint32_t *top) {
    run_timed(crossproof_return_at_once, top, SLICE);
    call_cost = (uint32_t)run.instructions - 1;
    run_timed(crossproof_spin, top, SLICE);
    if (instructions_of_work() != SPIN_INSTRUCTIONS)
        return false;
    run_timed(crossproof_spin, top, SPIN_INSTRUCTIONS * 3 / 4);
    if (!run.interrupts || !find_cost(&interrupt_cost, run.interrupts, SPIN_INSTRUCTIONS))
        return false;
    run_timed(crossproof_make_frame, top, SLICE);
    if (!find_cost(&trap_cost, run.traps, MAKE_FRAME_INSTRUCTIONS))
        return false;
    if (!find_chore_cost(top))
        return false;
    crossproof_paint_stack(top);
    crossproof_probed.unpainted = INTPTR_MAX;
    run_timed(crossproof_make_frame, top, SLICE);
    return find_cost(&pause_cost, run.pauses, MAKE_FRAME_INSTRUCTIONS);
}

static bool code_may_bend_time(void) {
    for (const char *code = crossproof_code_start; code < crossproof_code_end; code++)
        if (crossproof_may_bend_time((const uint8_t *)code))
            return true;
    return false;
}

void crossproof_calibrate(uint32_t *top) {
    crossproof_on_timer = on_timer;
    crossproof_clock_init();
    if (!find_costs(top))
        why_never_counted = "the emulator's timer does not keep step with them";
    else if (!crossproof_probes.count && !crossproof_probes.keeps_time && code_may_bend_time())
        why_never_counted = "it may sleep or set the clock, and has no probes to show when";
}

uint64_t crossproof_platform_progress(void) { return instructions_of_work() - progress_at_start; }

uint64_t crossproof_count(const char **why_not) {
    *why_not = why_never_counted ? why_never_counted : run.why_lost;
    return *why_not ? CROSSPROOF_UNMEASURED : instructions_of_work();
}
