/* Oclgrind logs what a kernel does wrong, and then carries on. Anything in its log is a failure. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opencl.h"

#define LOG_NAME "oclgrind.log"
#define SECOND_TRY "CROSSPROOF_OPENCL_SECOND_TRY"

static char **command_line;

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void keep_command_line(int count, char **arguments) {
    (void)count;
    command_line = arguments;
}

const char *oclgrind_preamble(void) { return getenv(SECOND_TRY) ? pointer_builtins : ""; }

/* It takes a new process, since Oclgrind's count of what it has logged is never reset. */
static void try_with_our_builtins(void) {
    fputs("Running it again, with built-in functions that Oclgrind can follow.\n", stderr);
    remove_scratch_folder();
    setenv(SECOND_TRY, "1", 1);
    execv("/proc/self/exe", command_line);
}

static const char *way_to_allow(const char *headline) {
    const char *check = strstr(headline, "data race")       ? "data-races"
                        : strstr(headline, "ninitialized") ? "uninitialized"
                                                           : NULL;
    return check ? text("If you know it to be harmless, add `allow: %s` to `options`.", check) : "";
}

static void set_check(const char *variable, bool enabled) {
    setenv(variable, enabled ? "1" : "0", 1);
}

void configure_oclgrind(void) {
    /* Its own limits are out of the way, since it would not say which one a kernel is over. */
    static const char *const settings[][2] = {
        {"OCLGRIND_MAX_WGSIZE", "1048576"},
        {"OCLGRIND_LOCAL_MEM_SIZE", "4294967295"},
        {"OCLGRIND_CONSTANT_MEM_SIZE", "4294967295"},
        {"OCLGRIND_GLOBAL_MEM_SIZE", "4294967295"},
        /* Its precompiled headers have every extension on, and are looked for in /usr. */
        {"OCLGRIND_DISABLE_PCH", "1"},
        {"OCLGRIND_NUM_THREADS", "1"},
        {"OCLGRIND_MAX_ERRORS", "1"},
    };
    for (size_t i = 0; i < COUNT(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    setenv("OCLGRIND_LOG", scratch_path(LOG_NAME), 1);
    set_check("OCLGRIND_DATA_RACES", crossproof_launch.check_races);
    set_check("OCLGRIND_UNINITIALIZED", crossproof_launch.check_uninitialized);
}

static const char *read_log(void) {
    const char *log = read_scratch_file(LOG_NAME);
    if (!log)
        fail(BAD_ENVIRONMENT, "Oclgrind left no log, so what it found is not known.");
    return log + strspn(log, "\n");
}

/* Reads `At line 5 (column 10) of kernel.cl:`. */
static source_line parse_place(const char *line) {
    const char *of = strstr(line, " of ");
    source_line where = {0};
    if (of && sscanf(line, "At line %lu", &where.line) == 1)
        where.file = source_called(text("%.*s", (int)strlen(of) - 5, of + 4));
    return where;
}

void check_oclgrind_log(const char *circumstances) {
    const char *log = read_log(), *rest = log, *headline = next_line(&rest), *line;
    if (!headline)
        return;
    fprintf(stderr, "Oclgrind's log:\n%s\n", log);
    source_line first = {0};
    char *details = allocate(0);
    /* A finding's lines are indented. Its quotations, indented more, ignore #line. */
    while ((line = next_line(&rest)) && *line) {
        line += *line == '\t';
        source_line where = parse_place(line);
        if (where.file) {
            append(&details, "    at %s:%lu\n%s", where.file->shown, where.line, quote_line(where));
            first = first.file ? first : where;
        } else if (*line && *line != ' ' && !starts_with(line, "Kernel:")) {
            append(&details, "  %s\n", line);
        }
    }
    const char *place = first.file ? text(", at %s:%lu", first.file->shown, first.line) : "";
    bool gave_up = strstr(headline, "FATAL ERROR");
    if (gave_up && strstr(headline, "Uninitialized")) {
        if (!getenv(SECOND_TRY))
            try_with_our_builtins();
        fail_at(CANNOT_RUN, first,
                "Oclgrind cannot check this kernel for uninitialized values%s.\n%s"
                "To run it without that check, add `allow: uninitialized` to `options`.",
                place, details);
    }
    if (gave_up)
        fail_at(CANNOT_RUN, first,
                "Oclgrind cannot simulate this kernel%s. The device may well run it.\n%s", place,
                details);
    fail_at(FAULT, first, "%s%s.\n%s%s%s", headline, place, details, circumstances,
            way_to_allow(headline));
}
