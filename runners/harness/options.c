/* The command line. */
#include <string.h>

#include "harness.h"

static const char help[] =
    "Runs a model. By default it is called once on all ones, and the outputs are printed.\n"
    "\n"
    "  --model_path=FILE     the model, for an engine that loads one at run time\n"
    "  --method=NAME         the method to run, instead of the first\n"
    "  --inputs=FILE         read each call's inputs from a record stream\n"
    "  --outputs=FILE        write the outputs and metrics as a record stream\n"
    "  --prefill=FILE        a record stream with what the output buffers hold before each call\n"
    "  --alignments=N,...    of each input, then each output; 0 is the default\n"
    "  --state=I,O,...       after the first call, input I is what output O was\n"
    "  --max_instructions=N  start no further call once this many have run\n"
    "  --repeats=N           repeat the last call, and report only what it leaves on the heap\n"
    "  --trace               also report the engine's intermediate tensors\n"
    "  --traced_calls=N      trace only this many calls\n"
    "  --inspect             guard the arena and the heap too, which spoils the metrics\n"
    "  --unguarded           do not check any guard\n"
    "  --read_only=N         write-protect this input, in a build with the sanitizers\n"
    "  --help                show this text\n";

bool crossproof_print_help(void) {
    return crossproof_write_all(OUTPUT_FD, help, sizeof help - 1) ||
           crossproof_complain("cannot write to standard output");
}

uint64_t crossproof_next_number(const char **list) {
    uint64_t number = 0;
    for (; **list >= '0' && **list <= '9'; ++*list)
        number = (number << 3) + (number << 1) + (uint64_t)(**list - '0');
    *list += **list == ',';
    return number;
}

/* Exactly one of the three pointers is set. */
typedef struct {
    const char *name;
    const char **text;
    uint64_t *number;
    bool *is_on;
    bool is_given;
} flag;

static bool set_value(flag *found, const char *value) {
    if (found->is_given)
        return crossproof_complain("%s is given twice", found->name);
    found->is_given = true;
    if (!value || !*value)
        return crossproof_complain("%s needs a value", found->name);
    if (found->text)
        *found->text = value;
    else if (value[strspn(value, "0123456789")])
        return crossproof_complain("%s needs a number", found->name);
    else
        *found->number = crossproof_next_number(&value);
    return true;
}

bool crossproof_parse_options(int argc, char **argv, runner_options *options) {
    *options = (runner_options){.alignments = "",
                                .state = "",
                                .max_instructions = UINT64_MAX,
                                .traced_calls = UINT64_MAX,
                                .read_only = UINT64_MAX};
    flag flags[] = {
        {"--model_path", .text = &options->model_path},
        {"--method", .text = &options->method},
        {"--inputs", .text = &options->inputs},
        {"--outputs", .text = &options->outputs},
        {"--prefill", .text = &options->prefill},
        {"--alignments", .text = &options->alignments},
        {"--max_instructions", .number = &options->max_instructions},
        {"--state", .text = &options->state},
        {"--traced_calls", .number = &options->traced_calls},
        {"--repeats", .number = &options->repeats},
        {"--read_only", .number = &options->read_only},
        {"--trace", .is_on = &options->trace},
        {"--inspect", .is_on = &options->inspect},
        {"--unguarded", .is_on = &options->unguarded},
        {"--help", .is_on = &options->help},
        {.name = NULL},
    };
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i], *value = NULL;
        size_t length = strcspn(argument, "=");
        flag *found = flags;
        while (found->name && (strlen(found->name) != length ||
                               memcmp(found->name, argument, length) != 0))
            found++;
        if (!found->name || (found->is_on && argument[length]))
            return crossproof_complain("unknown argument '%s'; --help lists the flags", argument);
        if (found->is_on) {
            *found->is_on = true;
            continue;
        }
        if (argument[length] == '=')
            value = argument + length + 1;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!set_value(found, value))
            return false;
    }
    return true;
}
