/* The fault line. It is made without printf, which may be the very thing that faulted. */
#include <stdlib.h>

#include "harness.h"

typedef struct {
    char text[256];
    size_t length;
} fault_line;

static uintptr_t returns[MAX_STACK_WORDS];
static size_t return_count;

bool crossproof_note_return(uintptr_t address) {
    if (return_count < MAX_STACK_WORDS)
        returns[return_count++] = address;
    return return_count < MAX_STACK_WORDS;
}

static void flush(fault_line *line) {
    crossproof_write_all(MESSAGE_FD, line->text, line->length);
    line->length = 0;
}

static void add_text(fault_line *line, const char *text) {
    while (*text) {
        if (line->length == sizeof line->text)
            flush(line);
        line->text[line->length++] = *text++;
    }
}

static void add_number(fault_line *line, const char *prefix, uintptr_t value, unsigned base) {
    char digits[3 * sizeof value + 1], *first = digits + sizeof digits - 1;
    *first = '\0';
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    add_text(line, prefix);
    add_text(line, first);
}

static void describe(fault_line *line, const crossproof_fault *fault) {
    line->length = 0;
    add_text(line, "\ncrossproof-fault: cause="); /* The program may have left a line open. */
    add_text(line, fault->cause);
    add_number(line, " pc=0x", fault->pc, 16);
    add_number(line, " caller=0x", fault->caller, 16);
    add_number(line, " sp=0x", fault->sp, 16);
    add_number(line, " address=0x", fault->address, 16);
    add_number(line, " code=0x", fault->code, 16);
    if (crossproof_layer != CROSSPROOF_NO_LAYER)
        add_number(line, " layer=0x", crossproof_layer, 16);
}

static void add_stack(fault_line *line) {
    static stack_word words[MAX_STACK_WORDS]; /* A handler's own stack may be small. */
    size_t count = crossproof_scan_stack(SIZE_MAX, words);
    for (size_t i = 0; i < count; i++) {
        add_number(line, i ? "," : " stack=", (uintptr_t)words[i].slot, 16);
        add_number(line, ":", (uintptr_t)words[i].value, 16);
    }
    for (size_t i = 0; i < return_count; i++)
        add_number(line, i ? "," : " returns=", returns[i], 16);
}

static void print_and_exit(fault_line *line) {
    add_text(line, "\n");
    flush(line);
    _Exit(STATUS_FAULT);
}

void crossproof_report_fault(const crossproof_fault *fault) {
    fault_line line;
    describe(&line, fault);
    add_stack(&line);
    print_and_exit(&line);
}

void crossproof_report_overrun(const crossproof_region *region, const char *name, const char *side,
                               const void *address) {
    const crossproof_fault fault = {.cause = "buffer-overrun", .address = (uintptr_t)address};
    fault_line line;
    describe(&line, &fault);
    add_text(&line, " ");
    add_text(&line, region->role);
    add_number(&line, "=", region->index, 10);
    if (name) {
        add_text(&line, " name=");
        add_text(&line, name);
    }
    add_text(&line, " side=");
    add_text(&line, side);
    print_and_exit(&line);
}
