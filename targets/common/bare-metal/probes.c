/* Follows the stack probes that crossproof puts into a linked image.
 *
 * An instruction that can lower the stack pointer by more than SMALL_STEP is moved to a stub, and
 * an undefined instruction takes its place. A second one ends the stub. A table says where each of
 * them leads, so the handler need know nothing of the instruction, and sees the stack pointer
 * after it. Instructions that sleep or set the clock are probed in the same way.
 */
#include "bare_metal.h"

crossproof_probe_record crossproof_probed;

WEAK void crossproof_skip_sleep(const crossproof_detour *detour) { (void)detour; }

/* All ones if `a` is below `b`, or else zero, without a branch. */
static inline uintptr_t mask_if_below(uintptr_t a, uintptr_t b) {
    uintptr_t mask = (uintptr_t)((intptr_t)(a - b) >> 31);
    __asm__("" : "+r"(mask));
    return mask;
}

/* For one image, this takes the same number of instructions for every probe that needs attention,
 * and for every one that does not. */
uintptr_t crossproof_follow_probe(uintptr_t pc, uintptr_t sp) {
    const crossproof_detour *detour = crossproof_probes.detours;
    for (size_t step = crossproof_probes.count / 2; step; step /= 2)
        detour += step & ~mask_if_below(pc, detour[step].from);
    if (!detour || detour->from != pc)
        return 0;
    uintptr_t lowest = crossproof_probed.lowest_sp;
    crossproof_probed.lowest_sp = lowest + ((sp - lowest) & mask_if_below(sp, lowest));
    crossproof_probed.traps++;
    crossproof_probed.last = detour;
    uintptr_t needs_attention =
        mask_if_below(sp - (uintptr_t)crossproof_stack_bottom, crossproof_probed.unpainted) |
        mask_if_below(crossproof_probed.highest_sp, sp) | detour->kind;
    __asm__("" : "+r"(needs_attention));
    return needs_attention ? crossproof_attend_to_probe(detour, sp) : detour->to;
}

uintptr_t crossproof_probe_under_way(void) {
    const crossproof_detour *last = crossproof_probed.last, *first = crossproof_probes.detours;
    if (!is_between((uintptr_t)last, first, first + crossproof_probes.count) || (uintptr_t)last % 4)
        return 0; /* There was none, or a wild write has been here. */
    return is_stub(last->to) ? last->from : 0;
}
