/* Takes the harness's place in the link that measures an engine's flash and static RAM.
 * It keeps the engine alive, pulls in no library code of its own, and is never run. */
#include "crossproof_engine.h"
#include "crossproof_platform.h"

#undef crossproof_layer
volatile uint32_t crossproof_layer;
int crossproof_tracing;

int crossproof_fail(const char *format, ...) { return format != NULL; }

void *crossproof_arena(size_t size) { return (void *)size; }

void crossproof_arena_used(const void *arena, size_t size, size_t used) {
    (void)arena, (void)size, (void)used;
}

volatile uint32_t *crossproof_layer_slot(void) { return &crossproof_layer; }

void crossproof_supply_buffers(void *const *inputs, void *const *outputs) {
    (void)inputs, (void)outputs;
}

size_t crossproof_tensor_size(const crossproof_tensor_type *type) { return type->rank; }

void crossproof_trace(uint32_t tensor, const crossproof_tensor_type *type, const void *data) {
    (void)tensor, (void)type, (void)data;
}

int crossproof_uncounted(int (*chore)(void)) { return chore(); }

/* Takes the place of a generated engine's weak one, so that its table of types is not counted. */
void crossproof_trace_next(const void *data) { (void)data; }

void crossproof_note_stack(uintptr_t sp, const void *bottom, const void *top,
                           const void *code_start, const void *code_end) {
    (void)sp, (void)bottom, (void)top, (void)code_start, (void)code_end;
}

bool crossproof_note_return(uintptr_t address) { return address; }

void crossproof_report_fault(const crossproof_fault *fault) { (void)fault; }

void crossproof_report_position(uintptr_t pc, uintptr_t caller) { (void)pc, (void)caller; }

/* The bare-metal versions of these two need library code that an engine may need too. */

void crossproof_measure_stack(int (*work)(void)) { work(); }

void crossproof_measured_exit(int status) { crossproof_tracing = status; }

#ifndef CROSSPROOF_STANDALONE
int main(void) {
    *crossproof_layer_slot() = (uint32_t)crossproof_tracing;
    return crossproof_engine_open(NULL, NULL) + crossproof_engine_run(NULL, NULL);
}
#endif
