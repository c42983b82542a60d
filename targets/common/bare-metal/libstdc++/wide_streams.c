/* What std::wcout and its kin link against, and older picolibc lacks. They take ASCII alone. */
#include <stdio.h>
#include <wchar.h>

#include "../stopping.h"

static wint_t widened(int character) { return character == EOF ? WEOF : (wint_t)character; }

WEAK wint_t(getwc)(FILE *file) { return widened(getc(file)); }
WEAK wint_t(putwc)(wchar_t wide, FILE *file) { return widened(putc(wide < 128 ? wide : '?', file)); }
WEAK wint_t(ungetwc)(wint_t wide, FILE *file) { return widened(ungetc(wctob(wide), file)); }

WEAK size_t wcsftime(wchar_t *text, size_t size, const wchar_t *format, const struct tm *time) {
    return 0;
}
