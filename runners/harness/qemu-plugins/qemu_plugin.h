/* Distributions ship no header. These functions are the same in every version of the interface. */
#ifndef QEMU_PLUGIN_H
#define QEMU_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

typedef struct qemu_block qemu_block;
typedef struct qemu_instruction qemu_instruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, qemu_block *));
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_block *block, void (*entered)(unsigned, void *),
                                          int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(qemu_instruction *instruction,
                                      void (*accessed)(unsigned, uint32_t, uint64_t, void *),
                                      int flags, int kinds, void *data);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*exiting)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const qemu_block *block);
qemu_instruction *qemu_plugin_tb_get_insn(const qemu_block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const qemu_instruction *instruction);

/* QEMU 9 added this, and refuses a plugin of version 1. Earlier ones refuse version 2. */
extern void qemu_plugin_scoreboard_new(void) __attribute__((weak));
int qemu_plugin_version;

__attribute__((constructor)) static void choose_version(void) {
    qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}

#endif
