/* Calls that streams and test frameworks link against, for features that need an operating system. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../stopping.h"

static int fail(int error) {
    errno = error;
    return -1;
}

WEAK int dup(int fd) { return fail(ENOSYS); }
WEAK int dup2(int fd, int to) { return fail(ENOSYS); }
WEAK int fstat(int fd, struct stat *status) { return fail(ENOSYS); }
WEAK int getentropy(void *buffer, size_t size) { return fail(ENOSYS); }
WEAK int mkdir(const char *path, mode_t mode) { return fail(ENOSYS); }
WEAK int stat(const char *path, struct stat *status) { return fail(ENOSYS); }
WEAK int unlink(const char *path) { return fail(ENOSYS); }

WEAK int isatty(int fd) {
    errno = ENOTTY;
    return 0;
}

/* GoogleTest stops without a working folder. */
WEAK char *getcwd(char *path, size_t size) {
    if (path && size >= sizeof ".")
        return strcpy(path, ".");
    errno = ERANGE;
    return NULL;
}
