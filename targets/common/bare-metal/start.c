/* From a working stack to main, and back out with its status. */
#include <stdlib.h>

#include "bare_metal.h"

enum { MAX_ARGUMENTS = 64, PAINTED_HEAP_SIZE = 1 << 20, STATUS_USAGE = 2 };

typedef void (*constructor)(void);
extern const constructor __preinit_array_start[], __preinit_array_end[];
extern const constructor __init_array_start[], __init_array_end[];
extern uint32_t crossproof_bss_start[], crossproof_bss_end[];

int main(int argc, char **argv);

void (*crossproof_on_timer)(uintptr_t pc, uintptr_t caller, uintptr_t sp);
void (*crossproof_on_exit)(int status);
WEAK void *__dso_handle;

WEAK void crossproof_watch_memory(void) {}

WEAK void crossproof_check_memory(bool thorough, uintptr_t pc, uintptr_t caller) {
    (void)thorough, (void)pc, (void)caller;
}

static void construct(const constructor *next, const constructor *end) {
    while (next != end)
        (*next++)();
}

static int construct_all(void) {
    construct(__preinit_array_start, __preinit_array_end);
    construct(__init_array_start, __init_array_end);
    return 0;
}

void crossproof_start(void) {
    /* Volatile keeps this a loop over words: the C library's memset goes byte by byte. */
    for (volatile uint32_t *word = crossproof_bss_start; word != crossproof_bss_end; word++)
        *word = 0;
    /* Painted now rather than by malloc, where it would count as the model's instructions. */
    size_t left = crossproof_free_memory();
    char *painted_end =
        crossproof_free_start + (left < PAINTED_HEAP_SIZE ? left : PAINTED_HEAP_SIZE);
    crossproof_paint((uint32_t *)crossproof_free_start, (uint32_t *)painted_end);
    crossproof_watch_memory();

    char *argv[MAX_ARGUMENTS + 1];
    int argc = crossproof_host_arguments(argv, MAX_ARGUMENTS);
    if (argc < 0) {
        crossproof_say("crossproof: the command line is too long\n");
        _Exit(STATUS_USAGE);
    }
    if (!is_empty(__preinit_array_start, __preinit_array_end) ||
        !is_empty(__init_array_start, __init_array_end))
        crossproof_measure_stack(construct_all);
    crossproof_measured_exit(main(argc, argv));
}
