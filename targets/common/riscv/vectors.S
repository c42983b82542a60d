/* Reset and trap entry on a 32-bit RISC-V core, in machine mode. */
    .option arch, +zicsr

    .macro function name
    .section .text.\name, "ax"
    .global \name
    .type \name, @function
    .balign 4
\name:
    .endm

#define CLINT 0x02000000
#define CLINT_SIZE 0x10000

/* A PMP entry binds machine mode only once it is locked. */
#define LOCKED 0x80
#define FROM_PREVIOUS 0x08
#define POWER_OF_TWO 0x18
#define READ 1
#define WRITE 2
#define EXECUTE 4

#define MSTATUS_INTERRUPTS 0x8
#define MSTATUS_FLOATS 0x2000
#define CAUSE_ILLEGAL_INSTRUCTION 2

    .macro pmp_bound number, address
    la t0, \address
    srli t0, t0, 2
    csrw pmpaddr\number, t0
    .endm

/* The machine starts at the first byte of flash. This allows the timer, flash read-only, RAM, and
 * nothing else, so that null pointers and stack overflows fault. */
    .section .vectors, "ax"
    .global crossproof_reset
crossproof_reset:
    la t0, trap
    csrw mtvec, t0

    li t0, (CLINT + CLINT_SIZE / 2 - 1) >> 2
    csrw pmpaddr0, t0
    pmp_bound 1, crossproof_flash_start
    pmp_bound 2, crossproof_flash_top
    pmp_bound 3, crossproof_stack_bottom
    pmp_bound 4, crossproof_ram_end
    li t0, 0x1fffffff /* All 4 GiB. */
    csrw pmpaddr5, t0
    li t0, (LOCKED | POWER_OF_TWO | READ | WRITE) | (LOCKED | FROM_PREVIOUS | READ | EXECUTE) << 16
    csrw pmpcfg0, t0
    li t0, (LOCKED | FROM_PREVIOUS | READ | WRITE | EXECUTE) | (LOCKED | POWER_OF_TWO) << 8
    csrw pmpcfg1, t0

    li t0, MSTATUS_INTERRUPTS | MSTATUS_FLOATS
    csrs mstatus, t0
    la tp, crossproof_thread_data
    la sp, crossproof_stack_top
    call crossproof_start

/* Applies a load or a store to each integer register that a C function may change. */
    .macro each_scratch_register operation
    .set offset, 0
    .irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
    \operation \register, offset(sp)
    .set offset, offset + 4
    .endr
    .endm

function trap
    csrw mscratch, sp
    la sp, crossproof_ram_end - 64
    each_scratch_register sw
    csrr a0, mepc
    csrr t0, mcause
    bltz t0, interrupt
    li t1, CAUSE_ILLEGAL_INSTRUCTION
    bne t0, t1, fault
    csrr a1, mscratch
    call crossproof_follow_probe
    beqz a0, fault
    csrw mepc, a0
resume:
    each_scratch_register lw
    csrr sp, mscratch
    mret

interrupt:
    mv a1, ra
    csrr a2, mscratch
    lw t0, crossproof_on_timer
    jalr t0
    j resume

fault:
    csrr a0, mepc
    lw a1, 0(sp)
    csrr a2, mscratch
    csrr a3, mcause
    csrr a4, mtval
    la tp, crossproof_thread_data
    call crossproof_handle_fault

function crossproof_enabled_interrupts
    csrr a0, mie
    ret

function crossproof_enable_interrupts
    csrw mie, a0
    ret

function crossproof_mask_interrupts
    csrrci a0, mstatus, MSTATUS_INTERRUPTS
    andi a0, a0, MSTATUS_INTERRUPTS
    ret

function crossproof_restore_interrupts
    csrs mstatus, a0
    ret

function crossproof_has_our_vector
    csrr a0, mtvec
    la a1, trap
    sub a0, a0, a1
    seqz a0, a0
    ret

/* The emulator knows a call by these three instructions: uncompressed, and in one page. */
function crossproof_semihost
    .balign 16
    .option push
    .option norvc
    slli zero, zero, 0x1f
    ebreak
    srai zero, zero, 7
    .option pop
    ret

function crossproof_call_on_stack
    addi sp, sp, -16
    sw ra, 0(sp)
    sw s0, 4(sp)
    mv s0, sp
    mv sp, a1
    jalr a0
    mv sp, s0
    lw ra, 0(sp)
    lw s0, 4(sp)
    addi sp, sp, 16
    ret

function crossproof_spin
    li a0, 255
1:  addi a0, a0, -1
    bnez a0, 1b
    ret

function crossproof_return_at_once
    ret

function crossproof_make_frame
    addi sp, sp, -128
    addi sp, sp, 128
    ret
