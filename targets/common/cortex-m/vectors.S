/* Reset and exception entry on Cortex-M. The program runs on the process stack and the handlers
 * on the main stack, so a handler still works once the program's stack has overflowed. */
    .syntax unified
    .thumb

    .macro function name
    .section .text.\name, "ax"
    .global \name
    .type \name, %function
    .balign 4
\name:
    .endm

#define VTOR 0xe000ed08
#define CFSR 0xe000ed28
#define HFSR 0xe000ed2c
#define CPACR 0xe000ed88
#define FPCCR 0xe000ef34
#define UNDEFINSTR (1 << 16)

/* Our handlers keep to the top of the main stack, so that a program's own can be measured. */
#define TIMER_STACK crossproof_ram_end
#define PROBE_STACK crossproof_ram_end - 256
#define PROGRAM_HANDLERS_STACK crossproof_ram_end - 1024

#ifndef CROSSPROOF_FLASH_MIRRORS_ZERO
    .section .boot, "a"
    .word crossproof_ram_end, crossproof_reset
#endif

    .section .vectors, "a"
    .balign 256
    .global crossproof_vectors
crossproof_vectors:
    .word crossproof_ram_end, crossproof_reset
    .word crossproof_fault_entry, crossproof_hard_fault_entry
    .rept 11
    .word crossproof_fault_entry
    .endr
    .word crossproof_timer_entry
    .rept 32
    .word crossproof_fault_entry
    .endr

function crossproof_reset
    ldr r0, =VTOR
    ldr r1, =crossproof_vectors
    str r1, [r0]
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    ldr r0, =CPACR
    ldr r1, =0xf << 20
    str r1, [r0]
    /* Floating-point state is pushed at once. Done lazily, it could fault inside a handler. */
    ldr r0, =FPCCR
    ldr r1, =1 << 31
    str r1, [r0]
#endif
    ldr r0, =crossproof_stack_top
    msr psp, r0
    movs r0, #2 /* CONTROL.SPSEL */
    msr control, r0
    isb
    ldr r0, =PROGRAM_HANDLERS_STACK
    msr msp, r0
    bl crossproof_start

/* Leaves in r0 the address of the frame that the core pushed. */
    .macro find_frame
    mrs r0, psp
    mov r2, sp
    mov r1, lr
    lsls r1, #29 /* Which stack the exception was taken from. */
    asrs r1, #31
    eors r0, r2 /* No branch, so that either takes as long. */
    ands r0, r1
    eors r0, r2
    .endm

/* Moves to a stack of ours, and pushes r0, the old stack pointer and lr. */
    .macro enter stack
    mov r2, sp
    ldr r1, =\stack
    mov sp, r1
    push {r0, r2, r3, lr}
    .endm

/* Leaves the old r0 in r1. */
    .macro leave
    ldr r1, [sp, #12]
    mov lr, r1
    pop {r1, r2}
    mov sp, r2
    .endm

/* Resumes the program if it has only met a stack probe. */
function crossproof_hard_fault_entry
    find_frame
    ldr r1, =crossproof_stack_bottom
    cmp r0, r1
    blo 2f
    ldr r1, =crossproof_ram_end - 32
    cmp r0, r1
    bhi 2f
#if __ARM_ARCH_ISA_THUMB >= 2
    ldr r1, =CFSR
    ldr r2, [r1]
    cmp r2, #UNDEFINSTR
    bne 3f
#endif
    enter PROBE_STACK
    mov r1, r0
    adds r1, #32
#if __ARM_ARCH_ISA_THUMB >= 2
    tst lr, #16 /* Whether floating-point state was pushed too. */
    it eq
    addeq r1, #72
#endif
    ldr r0, [r0, #24] /* pc */
    bl crossproof_follow_probe
    leave
    cmp r0, #0
    beq 2f
    str r0, [r1, #24]
#if __ARM_ARCH_ISA_THUMB >= 2
    ldr r1, =CFSR
    mov r2, #UNDEFINSTR
    str r2, [r1] /* Clears it. */
#endif
    bx lr
#if __ARM_ARCH_ISA_THUMB >= 2
3:  ldr r3, [r0, #24]
    ldr r12, =.Lmay_fault
    cmp r3, r12
    bne 2f
    str r2, [r1]
    ldr r1, =HFSR
    ldr r2, [r1]
    str r2, [r1]
    adds r3, #2
    str r3, [r0, #24]
    bx lr
#endif
2:  ldr r0, =crossproof_fault_entry
    bx r0

    .global crossproof_try_read
    .type crossproof_try_read, %function
crossproof_try_read:
    movs r1, r0
    movs r0, #0
.Lmay_fault:
    ldr r0, [r1]
    bx lr

/* Calls crossproof_handle_fault(frame, r4 to r7, exception number, lr) on an empty stack. */
function crossproof_fault_entry
    find_frame
    ldr r1, =crossproof_ram_end - 2048
    mov sp, r1
    push {r4-r7}
    mov r1, sp
    mrs r2, ipsr
    mov r3, lr
    bl crossproof_handle_fault

function crossproof_timer_entry
    cpsid i
    find_frame
    ldr r3, =crossproof_stack_bottom
    cmp r0, r3
    bge 1f
    ldr r3, =crossproof_fault_entry /* The stack has overflowed, and the frame is lost. */
    bx r3
1:  enter TIMER_STACK
    movs r2, r0
    ldr r0, [r2, #24] /* pc */
    ldr r1, [r2, #20] /* lr */
    movs r3, #1
    bics r1, r3
    adds r2, #32
    ldr r3, =crossproof_on_timer
    ldr r3, [r3]
    blx r3
    leave
    cpsie i
    bx lr

function crossproof_semihost
    bkpt 0xab
    bx lr

function crossproof_call_on_stack
    push {r4, lr}
    mov r4, sp
    mov sp, r1
    blx r0
    mov sp, r4
    pop {r4, pc}

function crossproof_spin
    movs r0, #255
1:  subs r0, #1
    bne 1b
    bx lr

function crossproof_return_at_once
    bx lr

function crossproof_make_frame
    sub sp, #128
    add sp, #128
    bx lr

/* The ABI lets this change r0 alone. */
function __aeabi_read_tp
    ldr r0, =crossproof_thread_pointer
    bx lr

/* libgcc's 32-bit division calls this with its own return address second on the stack. */
function __aeabi_idiv0
    ldr r0, [sp, #4]
    bl crossproof_divided_by_zero

function __aeabi_ldiv0
    mov r0, lr
    bl crossproof_divided_by_zero
