/* What the harness's own files share. Engines and targets use include/ instead. */
#ifndef CROSSPROOF_HARNESS_H
#define CROSSPROOF_HARNESS_H

#include <stdbool.h>

#include "crossproof_engine.h"
#include "crossproof_platform.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The record stream is little-endian, and the harness does not swap bytes."
#endif

#ifdef __GNUC__
#define PRINTF_LIKE(index) __attribute__((format(printf, index, index + 1)))
#else
#define PRINTF_LIKE(index)
#endif

/* The variable itself, which the harness reads without marking a layer's end. */
#undef crossproof_layer
extern volatile uint32_t crossproof_layer;

enum { STATUS_OK = 0, STATUS_ENGINE = 1, STATUS_USAGE = 2, STATUS_FAULT = 70 };
enum { OUTPUT_FD = 1, MESSAGE_FD = 2 };

#define STREAM_MAGIC "XPROOF1\n"
enum { STREAM_MAGIC_SIZE = 8 };
enum {
    RECORD_TENSOR = 1,
    RECORD_METRIC,
    RECORD_TRACE,
    RECORD_POSITION,
    RECORD_END,
    RECORD_STACK,
    RECORD_UNMEASURED,
    RECORD_CALL,
    RECORD_AFTER_CALL,
    RECORD_TRACED_IN,
    RECORD_LAYER
};

/* A platform may lack any of these. */
#pragma weak crossproof_platform_at_exit
#pragma weak crossproof_platform_uncounted
#pragma weak crossproof_platform_progress
#pragma weak crossproof_platform_cycles
#pragma weak crossproof_platform_is_static
#pragma weak crossproof_platform_inspect_heap
#pragma weak crossproof_platform_check_heap
#pragma weak crossproof_platform_watch
#pragma weak crossproof_platform_examine
#pragma weak crossproof_platform_protect
#pragma weak crossproof_platform_forbid

/* The inputs, or the outputs. */
typedef struct {
    const char *role; /* "input" or "output" */
    size_t count;
    crossproof_tensor_type *types;
    void *const *supplied; /* The engine's own buffers, or NULL. */
    void **data;
    uint32_t *checksums;
} buffer_set;

typedef struct {
    const char *model_path, *method, *inputs, *outputs, *prefill;
    const char *alignments; /* Numbers between commas, for the inputs and then the outputs. */
    const char *state;      /* Likewise: an input, the output that feeds it, and so on. */
    uint64_t max_instructions, repeats, traced_calls;
    uint64_t read_only; /* An input's index, or UINT64_MAX. */
    bool trace, inspect, unguarded, help;
} runner_options;

/* A function below that returns bool has printed why by the time that it returns false,
 * unless its comment says otherwise. */

/* options.c */
bool crossproof_parse_options(int argc, char **argv, runner_options *options);
bool crossproof_print_help(void);
/* Reads the number at `*list`, and moves past it and its comma. Zero at the list's end. */
uint64_t crossproof_next_number(const char **list);

/* message.c */
bool crossproof_complain(const char *format, ...) PRINTF_LIKE(1); /* Always false. */
bool crossproof_engine_has_failed(void);

/* files.c */
int crossproof_open_file(const char *path, bool for_writing); /* Says why if negative. */
bool crossproof_read_all(int fd, void *data, size_t size);    /* Silent. */
bool crossproof_write_all(int fd, const void *data, size_t size); /* Silent. */
bool crossproof_load_model(const char *path, crossproof_request *request);

/* memory.c */
void *crossproof_reserve(size_t size, const char *purpose);
typedef struct {
    uint64_t given; /* By crossproof_arena, less what the engine says is unused. */
    uint64_t static_size, static_used;
} arena_totals;
arena_totals crossproof_arena_totals(void);
void crossproof_guard_arena(void); /* From now on. */

/* layers.c. Between these two, each layer's share of the `total` is found. */
void crossproof_begin_layers(void);
void crossproof_end_layers(uint64_t total);

/* guards.c. An `alignment` of zero is 16 or more. Any other is exact. */
void *crossproof_reserve_guarded(const char *role, size_t index, size_t size, size_t alignment);
void crossproof_check_guards(void); /* Exits if one is damaged. */

/* tensor.c */
enum { TYPE_TEXT_SIZE = 128 };
const char *crossproof_type_text(const crossproof_tensor_type *type, char text[TYPE_TEXT_SIZE]);
size_t crossproof_element_size(uint32_t dtype);
bool crossproof_same_type(const crossproof_tensor_type *a, const crossproof_tensor_type *b);
void crossproof_fill_with_ones(const crossproof_tensor_type *type, void *data);
void crossproof_fill_with_junk(const crossproof_tensor_type *type, void *data);

/* buffers.c */
bool crossproof_make_buffers(buffer_set *set, const char *role, size_t count,
                             const crossproof_tensor_type *types, const char **alignments);
uint64_t crossproof_own_size(const buffer_set *set); /* Zero if the engine supplied them. */
void crossproof_remember_contents(const buffer_set *set);
/* The indices of the first few whose contents have changed since. Returns how many. */
enum { MAX_CHANGED = 32 };
size_t crossproof_find_changed(const buffer_set *set, uint32_t changed[MAX_CHANGED]);

/* state.c */
bool crossproof_pair_state(const char *pairs, const buffer_set *inputs, const buffer_set *outputs);
void crossproof_hold_state(void); /* After a call. */
void crossproof_feed_state(void); /* Before the next. */

/* stream_reader.c. The caller sets the first three fields, and leaves the rest zero. */
typedef struct {
    const char *path;
    const buffer_set *buffers;
    bool must_match; /* Otherwise a tensor that fits no buffer is passed over. */
    bool has_more;   /* Whether another call follows. If not, the file is closed. */
    int fd;
    uint32_t tensors_read;
} stream_reader;
bool crossproof_open_stream(stream_reader *reader);
bool crossproof_read_call(stream_reader *reader); /* Only while `has_more`. */

/* stream_writer.c. A failed write is remembered, and reported by crossproof_finish_stream. */
bool crossproof_start_stream(const char *path);
bool crossproof_stream_is_open(void);
void crossproof_write_tensor(uint32_t kind, uint32_t index, const crossproof_tensor_type *type,
                             const void *data);
void crossproof_write_after_call(const crossproof_heap_use *heap, const uint32_t *changed,
                                 size_t count);
void crossproof_write_next_call(void);
void crossproof_write_layer(uint32_t layer, uint64_t cost);
void crossproof_write_metric(const char *name, uint64_t value);
void crossproof_write_unmeasured(const char *name, const char *why);
bool crossproof_finish_stream(size_t tensor_count);
bool crossproof_restart_stream(size_t tensor_count); /* Ends it, and begins another in its file. */

/* metrics.c. Writes the metrics and finishes the stream: as the program exits if the platform sees
 * that, or else now, from `usage`. */
bool crossproof_end_with_metrics(size_t tensor_count, const crossproof_usage *usage);
void crossproof_note_call(const crossproof_usage *usage); /* The first call's figures are kept. */

/* print.c. Likewise, a failed write is reported by crossproof_finish_printing. */
void crossproof_print_tensor(const char *role, uint32_t index, const crossproof_tensor_type *type,
                             const void *data);
bool crossproof_finish_printing(void);

/* stack.c. Looks through `reach` bytes of the stack that was last noted, and then forgets it. */
enum { MAX_STACK_WORDS = 48 };
typedef struct {
    uint64_t slot, value;
} stack_word;
uintptr_t crossproof_noted_sp(void);
size_t crossproof_scan_stack(size_t reach, stack_word found[MAX_STACK_WORDS]);

/* fault.c. `name` may be NULL. */
void crossproof_report_overrun(const crossproof_region *region, const char *name, const char *side,
                               const void *address);

#endif
