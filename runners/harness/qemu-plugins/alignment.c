/* A QEMU plugin that ends the run at an unaligned load or store, as a core that traps them would.
 *
 * It watches the image that is measured, and adds no instruction to it. It writes the runner's own
 * fault line, less the stack, since a plugin cannot read registers before QEMU 9.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "qemu_plugin.h"

enum { STATUS_FAULT = 70 };

static void accessed(unsigned cpu, uint32_t access, uint64_t address, void *pc) {
    (void)cpu;
    if (address % 8 == 0 || address % (UINT64_C(1) << qemu_plugin_mem_size_shift(access)) == 0)
        return;
    dprintf(STDERR_FILENO,
            "\ncrossproof-fault: cause=unaligned-access pc=0x%" PRIxPTR " address=0x%" PRIx64 "\n",
            (uintptr_t)pc, address);
    _exit(STATUS_FAULT);
}

static void translated(uint64_t id, qemu_block *block) {
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        qemu_instruction *each = qemu_plugin_tb_get_insn(block, i);
        qemu_plugin_register_vcpu_mem_cb(each, accessed, QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES,
                                         (void *)(uintptr_t)qemu_plugin_insn_vaddr(each));
    }
}

int qemu_plugin_install(uint64_t id, const void *machine, int argc, char **argv) {
    (void)machine, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    return 0;
}
