/* --state: outputs that become inputs of the next call. */
#include <string.h>

#include "harness.h"

typedef struct carried {
    void *input;
    const void *output;
    void *held; /* The next call's filling would overwrite both, which may even overlap. */
    size_t size;
    const struct carried *next;
} carried;

static const carried *first;

bool crossproof_pair_state(const char *pairs, const buffer_set *inputs, const buffer_set *outputs) {
    while (*pairs) {
        const char *start = pairs;
        const uint64_t input = crossproof_next_number(&pairs);
        const bool has_output = *pairs >= '0' && *pairs <= '9';
        const uint64_t output = crossproof_next_number(&pairs);
        if (pairs == start || !has_output || input >= inputs->count || output >= outputs->count)
            return crossproof_complain("--state needs an input's number, then an output's");
        const size_t size = crossproof_tensor_size(&inputs->types[input]);
        if (size != crossproof_tensor_size(&outputs->types[output]))
            return crossproof_complain("output %lu cannot feed input %lu, whose size differs",
                                       (unsigned long)output, (unsigned long)input);
        carried *pair = crossproof_reserve(sizeof *pair, "the state");
        void *held = crossproof_reserve(size, "the state");
        if (!pair || !held)
            return false;
        *pair = (carried){inputs->data[input], outputs->data[output], held, size, first};
        first = pair;
    }
    return true;
}

void crossproof_hold_state(void) {
    for (const carried *each = first; each; each = each->next)
        memcpy(each->held, each->output, each->size);
}

void crossproof_feed_state(void) {
    for (const carried *each = first; each; each = each->next)
        memcpy(each->input, each->held, each->size);
}
