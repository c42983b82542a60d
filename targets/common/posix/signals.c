/* Turns Linux's signals into the reports that the bare-metal targets give. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unwind.h>

#include "posix.h"

enum { HANDLER_STACK_SIZE = 256 << 10, SAMPLE_MICROSECONDS = 250000, NEAR_STACK_POINTER = 4096 };

static crossproof_fault registers_of(const ucontext_t *context) {
    const mcontext_t *cpu = &context->uc_mcontext;
#if defined(__x86_64__)
    return (crossproof_fault){.pc = cpu->gregs[REG_RIP], .sp = cpu->gregs[REG_RSP]};
#elif defined(__aarch64__)
    return (crossproof_fault){.pc = cpu->pc, .caller = cpu->regs[30], .sp = cpu->sp};
#else
    (void)cpu;
    return (crossproof_fault){0};
#endif
}

static const char *cause_of(const siginfo_t *signal, const crossproof_fault *fault) {
    switch (signal->si_signo) {
    case SIGSEGV:
        if (crossproof_is_below_stack(fault->sp) ||
            (crossproof_is_below_stack(fault->address) &&
             fault->sp - fault->address < NEAR_STACK_POINTER))
            return "stack-overflow";
        return "bad-address";
    case SIGBUS:
        return signal->si_code == BUS_ADRALN ? "unaligned-access" : "bad-address";
    case SIGFPE:
        return signal->si_code == FPE_INTDIV ? "divide-by-zero" : "exception";
    case SIGABRT:
        return "abort";
    default:
        return "illegal-instruction";
    }
}

typedef struct {
    crossproof_fault *fault;
    uintptr_t start;
    bool caller_is_known, has_started;
} caller_search;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument) {
    caller_search *search = argument;
    const uintptr_t address = _Unwind_GetIP(frame);
    if (!search->has_started) {
        search->has_started = address == search->start;
        return _URC_NO_REASON;
    }
    if (!search->caller_is_known)
        search->fault->caller = address;
    search->caller_is_known = true;
    return address && crossproof_note_return(address) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void on_fault(int number, siginfo_t *signal, void *context) {
    /* Unwinding a damaged stack may fault again. That comes back here, and reports the first. */
    static crossproof_fault fault;
    if (!fault.cause) {
        fault = registers_of(context);
        fault.code = (uintptr_t)number;
        if (number == SIGSEGV || number == SIGBUS)
            fault.address = (uintptr_t)signal->si_addr;
        fault.cause = cause_of(signal, &fault);
#ifdef __x86_64__
        if (number == SIGSEGV && fault.address == fault.pc) /* A call that went nowhere. */
            fault.caller = *(const uintptr_t *)fault.sp;
        else
#endif
            _Unwind_Backtrace(visit_frame, &(caller_search){&fault, fault.pc, false, false});
    }
    crossproof_note_engine_stack(fault.sp);
    crossproof_report_fault(&fault);
}

static void on_timer(int number, siginfo_t *signal, void *context) {
    (void)number;
    (void)signal;
    crossproof_fault registers = registers_of(context);
    crossproof_note_engine_stack(registers.sp);
    crossproof_report_position(registers.pc, registers.caller);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | flags};
    sigaction(number, &action, NULL);
}

void crossproof_sample_positions(bool enabled) {
    const struct timeval period = {.tv_usec = enabled ? SAMPLE_MICROSECONDS : 0};
    handle(SIGPROF, on_timer, 0);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

/* Early, because a static constructor can fault too. */
__attribute__((constructor(101))) static void catch_faults(void) {
    static char handler_stack[HANDLER_STACK_SIZE];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        handle(signals[i], on_fault, SA_NODEFER);
    setvbuf(stdout, NULL, _IONBF, 0); /* A fault must not lose what was printed before it. */
}

/* With the linker's --wrap, these two report the program's line rather than one deep in libc. */

static void report_abort(void *return_address) {
    uintptr_t caller = (uintptr_t)return_address;
    _Unwind_Backtrace(visit_frame, &(caller_search){NULL, caller, true, false});
    crossproof_note_engine_stack((uintptr_t)__builtin_frame_address(0));
    crossproof_report_fault(&(crossproof_fault){
        .cause = "abort", .pc = caller - 1, .caller = caller, .code = SIGABRT});
}

void __wrap_abort(void) { report_abort(__builtin_return_address(0)); }

void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                          const char *function) {
    fprintf(stderr, "crossproof: assertion failed: %s (%s:%u, in %s)\n", condition, file, line,
            function ? function : "?");
    report_abort(__builtin_return_address(0));
}
