/* glibc's tmpfile ignores TMPDIR, and a case may write only in its working folder. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((weak)) FILE *tmpfile(void) {
    char name[] = "crossproof-XXXXXX";
    int file = mkstemp(name);
    if (file < 0)
        return NULL;
    unlink(name);
    return fdopen(file, "w+b");
}

#ifndef __USE_FILE_OFFSET64 /* With that, the function above has this name. */
__attribute__((weak)) FILE *tmpfile64(void) { return tmpfile(); }
#endif
