/* Reset and exception entry on an Xtensa core with an MMU, in the call0 ABI. */

    .macro function name
    .section .text.\name, "ax"
    .literal_position
    .global \name
    .type \name, @function
    .balign 4
\name:
    .endm

/* The LX106 assembler does not know these special registers, so they are encoded here. */
#define ITLBCFG 91
#define DTLBCFG 92
#define CCOMPARE1 241
#define EPC(level) (176 + level)
    .macro read_special register, number
    .byte \register << 4, \number, 0x03
    .endm
    .macro write_special register, number
    .byte \register << 4, \number, 0x13
    .endm

#define LARGE_PAGE_WAY 4
#define LARGE_PAGE_SIZE 0x04000000
#define SELECT_64_MIB_PAGES (3 << 16)
#define IDENTITY_WAY 6
#define IDENTITY_PAGE_SIZE 0x20000000
#define READ_EXECUTE 0x5
#define READ_WRITE 0x6

#define CAUSE_INTERRUPT 4
#define CAUSE_BREAKPOINT 64 /* Ours: the core's own causes stop at 63. */

/* Drops the one-to-one page at a2. On a core that has none, this does nothing. */
    .macro unmap_identity_page
    addi a3, a2, IDENTITY_WAY
    iitlb a3
    idtlb a3
    .endm

/* Entered at whatever address the reset mapping gives this code. It maps flash read-only, RAM
 * without execution, and nothing else, so that null pointers and stack overflows fault. */
function crossproof_reset
    movi a4, IDENTITY_PAGE_SIZE
    mov a2, a4
1:  unmap_identity_page
    add a2, a2, a4
    bnez a2, 1b

    movi a2, SELECT_64_MIB_PAGES
    write_special 2, ITLBCFG
    write_special 2, DTLBCFG
    movi a4, crossproof_load_offset + LARGE_PAGE_WAY
    movi a2, crossproof_flash_origin + LARGE_PAGE_WAY
    sub a3, a2, a4
    addi a3, a3, READ_EXECUTE
    witlb a3, a2
    wdtlb a3, a2
    movi a2, crossproof_ram_origin + LARGE_PAGE_WAY
    movi a5, crossproof_ram_end
    movi a6, LARGE_PAGE_SIZE
2:  sub a3, a2, a4
    addi a3, a3, READ_WRITE
    wdtlb a3, a2
    add a2, a2, a6
    bltu a2, a5, 2b
    isync
    movi a2, 3f
    jx a2

3:  movi a2, 0
    unmap_identity_page
    wsr a2, intenable
    movi a3, crossproof_vectors
    wsr a3, vecbase
    wsr a2, ps /* Leaves exception mode, in which a fault would hang. */
    isync
    movi a1, crossproof_stack_top
    call0 crossproof_start

    .section .vectors, "ax"
    .balign 1024
    .begin no-transform
    .global crossproof_vectors
crossproof_vectors:
vectors:
    .org vectors + 0x280 /* Debug */
    read_special 2, EPC(CROSSPROOF_DEBUG_LEVEL)
    movi a5, CAUSE_BREAKPOINT
    j report

    .org vectors + 0x300 /* Kernel */
    j exception

    .org vectors + 0x340 /* User */
    j exception

    .org vectors + 0x3c0 /* Double */
    rsr a2, depc
    rsr a5, exccause
    j report
    .end no-transform

    .literal_position
    .balign 4
exception:
    wsr a1, excsave1
    rsr a1, exccause
    beqi a1, CAUSE_INTERRUPT, interrupt
    beqz a1, illegal_instruction
fault:
    rsr a1, excsave1
    rsr a2, epc1
    rsr a5, exccause
report: /* crossproof_handle_fault(pc, caller, sp, cause, address) */
    mov a3, a0
    mov a4, a1
    rsr a6, excvaddr
    movi a1, crossproof_ram_end
    call0 crossproof_handle_fault

/* Applies a load or a store to each register that a C function may change. */
    .macro each_scratch_register operation
    .irp number, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \operation a\number, a1, 4 * \number
    .endr
    .endm

    .macro save
    movi a1, crossproof_ram_end - 48
    each_scratch_register s32i
    rsr a2, sar
    s32i a2, a1, 4
    .endm

interrupt:
    save
    rsr a2, epc1
    mov a3, a0
    rsr a4, excsave1
    movi a0, crossproof_on_timer
    l32i a0, a0, 0
    callx0 a0
resume:
    l32i a2, a1, 4
    wsr a2, sar
    each_scratch_register l32i
    rsr a1, excsave1
    rfe

illegal_instruction: /* Or a stack probe. */
    save
    rsr a2, epc1
    rsr a3, excsave1
    call0 crossproof_follow_probe
    l32i a0, a1, 0
    beqz a2, fault
    wsr a2, epc1
    j resume

function crossproof_swap_ccompare1
    mov a3, a2
    read_special 2, CCOMPARE1
    write_special 3, CCOMPARE1
    ret

function crossproof_call_on_stack
    addi a1, a1, -16
    s32i a0, a1, 0
    s32i a12, a1, 4
    mov a12, a1
    mov a1, a3
    callx0 a2
    mov a1, a12
    l32i a0, a1, 0
    l32i a12, a1, 4
    addi a1, a1, 16
    ret

function crossproof_spin
    .begin no-transform
    movi a2, 255
1:  addi a2, a2, -1
    bnez a2, 1b
    ret
    .end no-transform

function crossproof_return_at_once
    ret

function crossproof_make_frame
    addi a1, a1, -112
    addi a1, a1, 112
    ret
