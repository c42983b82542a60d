/* Reads tensors from a record stream into buffers, one call at a time. */
#include <string.h>
#include <unistd.h>

#include "harness.h"

static bool take(const stream_reader *reader, void *data, size_t size) {
    return crossproof_read_all(reader->fd, data, size) ||
           crossproof_complain("%s stops before its end marker", reader->path);
}

static bool malformed(const stream_reader *reader, const char *why) {
    return crossproof_complain("%s is not a stream of tensors: %s", reader->path, why);
}

static bool skip(const stream_reader *reader, size_t size) {
    char scrap[512];
    while (size > 0) {
        size_t part = size < sizeof scrap ? size : sizeof scrap;
        if (!take(reader, scrap, part))
            return false;
        size -= part;
    }
    return true;
}

static bool read_tensor(const stream_reader *reader, uint32_t position, uint32_t length) {
    uint32_t head[3];
    if (!take(reader, head, sizeof head))
        return false;
    crossproof_tensor_type type = {head[1], head[2], {0}};
    if (head[0] != position)
        return malformed(reader, "a tensor is out of order");
    if (type.rank > CROSSPROOF_MAX_RANK)
        return malformed(reader, "a tensor has too many dimensions");
    size_t shape_size = type.rank * sizeof *type.shape;
    if (!take(reader, type.shape, shape_size))
        return false;
    size_t size = crossproof_tensor_size(&type);
    if (size == SIZE_MAX || (uint64_t)size + sizeof head + shape_size != length || size > length)
        return malformed(reader, "a tensor's length does not suit its type");

    const buffer_set *buffers = reader->buffers;
    if (position >= buffers->count)
        return skip(reader, size); /* The end of the call brings the count to complain with. */
    if (crossproof_same_type(&type, &buffers->types[position]))
        return take(reader, buffers->data[position], size);
    if (!reader->must_match)
        return skip(reader, size);
    char found[TYPE_TEXT_SIZE], wanted[TYPE_TEXT_SIZE];
    return crossproof_complain("%s %lu in %s is %s, but the model takes %s", buffers->role,
                               (unsigned long)position, reader->path,
                               crossproof_type_text(&type, found),
                               crossproof_type_text(&buffers->types[position], wanted));
}

static bool read_end(stream_reader *reader, uint32_t length) {
    uint32_t promised;
    char extra;
    if (!take(reader, &promised, sizeof promised))
        return false;
    if (length != sizeof promised || promised != reader->tensors_read)
        return malformed(reader, "its end marker disagrees with its tensors");
    if (crossproof_read_all(reader->fd, &extra, 1))
        return malformed(reader, "bytes follow its end marker");
    reader->has_more = false;
    close(reader->fd);
    return true;
}

bool crossproof_open_stream(stream_reader *reader) {
    char magic[STREAM_MAGIC_SIZE];
    reader->fd = crossproof_open_file(reader->path, false);
    if (reader->fd < 0)
        return false;
    if (!crossproof_read_all(reader->fd, magic, sizeof magic) ||
        memcmp(magic, STREAM_MAGIC, sizeof magic) != 0)
        return malformed(reader, "it does not start with XPROOF1");
    reader->has_more = true;
    return true;
}

bool crossproof_read_call(stream_reader *reader) {
    uint32_t count = 0, kind;
    do {
        uint32_t head[2];
        if (!take(reader, head, sizeof head))
            return false;
        kind = head[0];
        reader->tensors_read += kind == RECORD_TENSOR;
        /* Skipping every other kind lets one run's outputs be another's inputs. */
        if (!(kind == RECORD_TENSOR ? read_tensor(reader, count++, head[1])
              : kind == RECORD_END  ? read_end(reader, head[1])
                                    : skip(reader, head[1])))
            return false;
    } while (kind != RECORD_END && kind != RECORD_CALL);
    if (reader->must_match && count != reader->buffers->count)
        return crossproof_complain("%s holds %lu tensors, but the model takes %lu", reader->path,
                                   (unsigned long)count, (unsigned long)reader->buffers->count);
    return true;
}
