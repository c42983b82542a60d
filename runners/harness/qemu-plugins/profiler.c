/* A QEMU plugin that counts how often each instruction runs: in all, and in the measured call.
 *
 * Its arguments are `out=FILE` and four addresses. The measured call lasts from the first `begin` to
 * the next `end`, and leaves out whatever runs from a `pause` to a `resume`. The file has three u64
 * for each instruction of each block: its address, and the two counts.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu_plugin.h"

typedef struct block {
    struct block *earlier;
    uint64_t runs, measured_runs;
    size_t count;
    uint64_t addresses[];
} block;

static block *blocks;
static FILE *out;
static uint64_t begin, end, pause, resume;
static enum { BEFORE, DURING, AFTER } phase;
static bool is_paused;

static void entered(unsigned cpu, void *data) {
    block *self = data;
    const uint64_t start = self->addresses[0];
    (void)cpu;
    if (start == (phase == BEFORE ? begin : end) && phase != AFTER)
        phase++;
    is_paused = start == pause || (is_paused && start != resume);
    self->runs++;
    self->measured_runs += phase == DURING && !is_paused;
}

static void translated(uint64_t id, qemu_block *theirs) {
    const size_t count = qemu_plugin_tb_n_insns(theirs);
    block *ours = calloc(1, sizeof *ours + (count + 1) * sizeof *ours->addresses);
    (void)id;
    if (!ours)
        abort();
    ours->earlier = blocks;
    ours->count = count;
    for (size_t i = 0; i < count; i++)
        ours->addresses[i] = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(theirs, i));
    blocks = ours;
    qemu_plugin_register_vcpu_tb_exec_cb(theirs, entered, QEMU_NO_REGISTERS, ours);
}

static void exiting(uint64_t id, void *data) {
    (void)id, (void)data;
    for (const block *each = blocks; each; each = each->earlier)
        for (size_t i = 0; i < each->count; i++) {
            const uint64_t row[] = {each->addresses[i], each->runs, each->measured_runs};
            fwrite(row, sizeof row, 1, out);
        }
    if (fflush(out))
        abort();
}

static const char *argument(int argc, char **argv, const char *name) {
    for (int i = 0; i < argc; i++)
        if (!strncmp(argv[i], name, strlen(name)))
            return argv[i] + strlen(name);
    return "";
}

int qemu_plugin_install(uint64_t id, const void *machine, int argc, char **argv) {
    (void)machine;
    begin = strtoull(argument(argc, argv, "begin="), NULL, 0);
    end = strtoull(argument(argc, argv, "end="), NULL, 0);
    pause = strtoull(argument(argc, argv, "pause="), NULL, 0);
    resume = strtoull(argument(argc, argv, "resume="), NULL, 0);
    out = fopen(argument(argc, argv, "out="), "wb");
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, exiting, NULL);
    return !out;
}
