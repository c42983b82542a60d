/* Takes the place of the harness's main for a program that has its own. The linker's --wrap puts
 * this round it, so that a fault or a hang is reported as an engine's is. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "../harness.h"

/* Each argument ends in a zero byte. In a file, an emulator can neither split nor obey them. */
#define ARGUMENTS_FILE "crossproof-arguments.bin"
#define STREAM_FILE "crossproof-run.bin"

int __real_main(int argc, char **argv);
void __real_exit(int status) __attribute__((noreturn));
void __real__exit(int status) __attribute__((noreturn));

static int argument_count;
static char **arguments;
static crossproof_usage usage = {CROSSPROOF_UNMEASURED, CROSSPROOF_UNMEASURED,
                                 CROSSPROOF_UNMEASURED};

/* A child of fork, as in a death test, shares the stream and must not end it. */
#ifdef __linux__
#define THIS_PROCESS ((long)getpid())
#else
#define THIS_PROCESS 1L
#endif
static long first_process;

static bool read_arguments(void) {
    crossproof_request file = {0};
    if (!crossproof_load_model(ARGUMENTS_FILE, &file))
        return false;
    char *text = (char *)file.model;
    argument_count = 0;
    for (size_t i = 0; i < file.model_size; i++)
        argument_count += text[i] == '\0';
    arguments = crossproof_reserve((argument_count + 1u) * sizeof *arguments, "the arguments");
    if (!arguments)
        return false;
    for (int i = 0; i < argument_count; i++)
        for (arguments[i] = text; *text++;)
            ;
    arguments[argument_count] = NULL;
    return true;
}

/* Run by hand, with no such file, the program gets its real command line. */
static void begin(void) {
    if (first_process)
        return;
    first_process = THIS_PROCESS;
    int fd = open(ARGUMENTS_FILE, O_RDONLY);
    if (fd < 0)
        return;
    close(fd);
    if (!crossproof_start_stream(STREAM_FILE) || !read_arguments())
        __real_exit(STATUS_USAGE);
}

/* Only eight bits reach the host, and a suite may return its number of failures. */
static int visible(int status) { return status && !(status & UCHAR_MAX) ? UCHAR_MAX : status; }

static int end(int status) {
    if (THIS_PROCESS != first_process)
        return status;
    if (crossproof_stream_is_open() && !crossproof_end_with_metrics(0, &usage))
        return STATUS_USAGE;
    return visible(status);
}

static int run_main(void) { return __real_main(argument_count, arguments); }

static int end_early(int status) {
    begin(); /* This may be a constructor, before main. */
    return end(status);
}

void __wrap_exit(int status) { __real_exit(end_early(status)); }

/* Fault handlers leave this way too, and nothing more may run in them. */
void __wrap__exit(int status) { __real__exit(status ? visible(status) : end_early(0)); }

void __wrap__Exit(int status) { __wrap__exit(status); }

int __wrap_main(int argc, char **argv) {
    argument_count = argc;
    arguments = argv;
    begin();
    return end(crossproof_platform_measure(run_main, &usage));
}
