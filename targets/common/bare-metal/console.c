/* The standard streams. Output goes a line at a time, and in the order that it was written. */
#include <stdio.h>
#include <unistd.h>

#include "bare_metal.h"

static struct {
    char text[128];
    size_t length;
    bool is_error;
} line;

static int flush_line(FILE *stream) {
    (void)stream;
    size_t length = line.length;
    line.length = 0;
    if (length == 0 || length > sizeof line.text) /* A fault may have overwritten it. */
        return 0;
    int fd = line.is_error ? STDERR_FILENO : STDOUT_FILENO;
    return crossproof_host_write(fd, line.text, length) == (long)length ? 0 : EOF;
}

static int put(char character, bool is_error) {
    if (is_error != line.is_error || line.length >= sizeof line.text)
        flush_line(NULL);
    line.is_error = is_error;
    line.text[line.length++] = character;
    return character == '\n' && flush_line(NULL) != 0 ? EOF : (unsigned char)character;
}

static int put_output(char character, FILE *stream) {
    (void)stream;
    return put(character, false);
}

static int put_error(char character, FILE *stream) {
    (void)stream;
    return put(character, true);
}

static int get_nothing(FILE *stream) {
    (void)stream;
    return _FDEV_EOF;
}

static FILE input = FDEV_SETUP_STREAM(NULL, get_nothing, NULL, _FDEV_SETUP_READ);
static FILE output = FDEV_SETUP_STREAM(put_output, NULL, flush_line, _FDEV_SETUP_WRITE);
static FILE error = FDEV_SETUP_STREAM(put_error, NULL, flush_line, _FDEV_SETUP_WRITE);
FILE *const stdin = &input, *const stdout = &output, *const stderr = &error;

void crossproof_say(const char *text) {
    while (*text)
        put(*text++, true);
}

void crossproof_say_number(size_t number) {
    /* By subtraction: a division would bring its library routine into every image. */
    static const uint32_t powers[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                      10000,      1000,      100,      10,      1};
    size_t rest = number;
    for (size_t i = 0; i < sizeof powers / sizeof *powers; i++) {
        char digit = '0';
        for (; rest >= powers[i]; rest -= powers[i])
            digit++;
        if (number >= powers[i] || powers[i] == 1)
            put(digit, true);
    }
}

ssize_t write(int fd, const void *data, size_t size) {
    if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
        flush_line(NULL);
    return crossproof_host_write(fd, data, size);
}

/* Where one emulator runs many images, crossproof watches the stack's lowest word and takes over
 * from here. The word above it tells this from a stack overflow. See run/shared_qemu/. */
__attribute__((noipa)) static void crossproof_mark_clean_exit(void) {
    volatile uint32_t *mark = crossproof_stack_bottom;
    mark[1] = 0xc1ea0e17u;
    mark[0] = 0;
}

void crossproof_exit_now(int status) {
    flush_line(NULL);
    if (status == 0)
        crossproof_mark_clean_exit();
    crossproof_host_exit(status);
}

void _exit(int status) {
    if (crossproof_on_exit)
        crossproof_on_exit(status);
    crossproof_exit_now(status);
}
