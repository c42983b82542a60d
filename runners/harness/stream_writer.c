/* Writes the record stream, unbuffered, so that a run that is killed leaves what it had. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

enum { POSITIONS_AT_EACH_RATE = 16, POSITION_STACK_REACH = 256 << 10 };

static int stream_fd = -1;
static const char *stream_path;
static volatile bool write_failed;

/* Positions arrive from an interrupt, and must not land inside another record. */
static volatile bool accepts_positions;

static void put(const void *data, size_t size) {
    if (!write_failed && !crossproof_write_all(stream_fd, data, size))
        write_failed = true;
}

static void put_record(uint32_t kind, const void *head, size_t head_size, const void *body,
                       size_t body_size) {
    const uint32_t frame[2] = {kind, (uint32_t)(head_size + body_size)};
    if (frame[1] != head_size + body_size)
        write_failed = true;
    accepts_positions = false;
    put(frame, sizeof frame);
    put(head, head_size);
    put(body, body_size);
    accepts_positions = kind != RECORD_END;
}

bool crossproof_start_stream(const char *path) {
    stream_path = path;
    stream_fd = crossproof_open_file(path, true);
    if (stream_fd < 0)
        return false;
    put(STREAM_MAGIC, STREAM_MAGIC_SIZE);
    accepts_positions = true;
    return true;
}

bool crossproof_stream_is_open(void) { return stream_fd >= 0; }

void crossproof_write_tensor(uint32_t kind, uint32_t index, const crossproof_tensor_type *type,
                             const void *data) {
    uint32_t head[3 + CROSSPROOF_MAX_RANK] = {index, type->dtype, type->rank};
    memcpy(head + 3, type->shape, type->rank * sizeof *head);
    put_record(kind, head, (3 + type->rank) * sizeof *head, data, crossproof_tensor_size(type));
    const uint32_t layer = crossproof_layer;
    if (kind == RECORD_TRACE && layer != CROSSPROOF_NO_LAYER)
        put_record(RECORD_TRACED_IN, &layer, sizeof layer, NULL, 0);
}

void crossproof_write_after_call(const crossproof_heap_use *heap, const uint32_t *changed,
                                 size_t count) {
    put_record(RECORD_AFTER_CALL, heap, sizeof *heap, changed, count * sizeof *changed);
}

void crossproof_write_next_call(void) { put_record(RECORD_CALL, NULL, 0, NULL, 0); }

void crossproof_write_layer(uint32_t layer, uint64_t cost) {
    put_record(RECORD_LAYER, &cost, sizeof cost, &layer, sizeof layer);
}

void crossproof_write_metric(const char *name, uint64_t value) {
    if (value != CROSSPROOF_UNMEASURED)
        put_record(RECORD_METRIC, &value, sizeof value, name, strlen(name));
}

void crossproof_write_unmeasured(const char *name, const char *why) {
    put_record(RECORD_UNMEASURED, name, strlen(name) + 1, why, strlen(why));
}

void crossproof_report_position(uintptr_t pc, uintptr_t caller) {
    /* The rate halves again and again, so the file grows with the logarithm of the time. */
    static uint32_t written, to_drop;
    if (!accepts_positions)
        return;
    if (to_drop > 0) {
        to_drop--;
        return;
    }
    to_drop = (UINT32_C(1) << (++written / POSITIONS_AT_EACH_RATE % 32)) - 1;

    const uint64_t addresses[2] = {pc, caller};
    const uint32_t layer = crossproof_layer;
    int interrupted_errno = errno;
    put_record(RECORD_POSITION, addresses, sizeof addresses, &layer, sizeof layer);
    static stack_word words[MAX_STACK_WORDS];
    const uint64_t sp = crossproof_noted_sp();
    size_t count = crossproof_scan_stack(POSITION_STACK_REACH, words);
    if (count)
        put_record(RECORD_STACK, &sp, sizeof sp, words, count * sizeof *words);
    errno = interrupted_errno;
}

static void put_end(size_t tensor_count) {
    const uint32_t count = (uint32_t)tensor_count;
    put_record(RECORD_END, &count, sizeof count, NULL, 0);
}

bool crossproof_restart_stream(size_t tensor_count) {
    put_end(tensor_count);
    put(STREAM_MAGIC, STREAM_MAGIC_SIZE);
    accepts_positions = true;
    return !write_failed || crossproof_complain("the memory that was asked for cannot be read");
}

bool crossproof_finish_stream(size_t tensor_count) {
    put_end(tensor_count);
    bool closed = close(stream_fd) == 0;
    stream_fd = -1;
    return (closed && !write_failed) || crossproof_complain("cannot write %s", stream_path);
}
