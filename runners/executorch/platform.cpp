// ExecuTorch's platform layer, with no clock and no file system, so that it suits bare metal too.
#include <cstdio>
#include <cstdlib>

#include "runtime.h"

void et_pal_init() {}

void et_pal_abort() { std::abort(); }

et_timestamp_t et_pal_current_ticks() { return 0; }

et_tick_ratio_t et_pal_ticks_to_ns_multiplier() { return {1, 1}; }

void *et_pal_allocate(size_t size) { return std::malloc(size); }

void et_pal_free(void *memory) { std::free(memory); }

void et_pal_emit_log_message(et_timestamp_t, et_pal_log_level_t level, const char *file,
                             const char *, size_t line, const char *message, size_t) {
    if (level == kError || level == kFatal)
        std::fprintf(stderr, "executorch: %s:%lu: %s\n", file, static_cast<unsigned long>(line),
                     message);
}
