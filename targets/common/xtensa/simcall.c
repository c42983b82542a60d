/* Files, arguments and exit by way of the simulator's SIMCALL instruction. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "bare_metal.h"

enum {
    SYS_EXIT = 1,
    SYS_READ = 3,
    SYS_WRITE = 4,
    SYS_OPEN = 5,
    SYS_CLOSE = 6,
    SYS_LSEEK = 19,
    SYS_ARGC = 1000,
    SYS_ARGV_SIZE = 1001,
    SYS_ARGV = 1002
};

/* QEMU hands the flags to Linux as they are. */
enum { LINUX_CREAT = 0100, LINUX_EXCL = 0200, LINUX_TRUNC = 01000, LINUX_APPEND = 02000 };

static long call_host(int operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    register long a2 __asm__("a2") = operation;
    register uintptr_t a3 __asm__("a3") = first;
    register uintptr_t a4 __asm__("a4") = second;
    register uintptr_t a5 __asm__("a5") = third;
    __asm__ volatile("simcall" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
    long result = a2;
    int error = (int)a3;
    if (result < 0)
        errno = error;
    return result;
}

int open(const char *path, int flags, ...) {
    int host_flags = (flags & O_ACCMODE) | (flags & O_CREAT ? LINUX_CREAT : 0) |
                     (flags & O_EXCL ? LINUX_EXCL : 0) | (flags & O_TRUNC ? LINUX_TRUNC : 0) |
                     (flags & O_APPEND ? LINUX_APPEND : 0);
    return call_host(SYS_OPEN, (uintptr_t)path, host_flags, 0644);
}

int close(int fd) { return call_host(SYS_CLOSE, fd, 0, 0); }

ssize_t read(int fd, void *data, size_t size) {
    return fd == STDIN_FILENO ? 0 : call_host(SYS_READ, fd, (uintptr_t)data, size);
}

off_t lseek(int fd, off_t offset, int whence) { return call_host(SYS_LSEEK, fd, offset, whence); }

long crossproof_host_write(int fd, const void *data, size_t size) {
    return call_host(SYS_WRITE, fd, (uintptr_t)data, size);
}

void crossproof_host_exit(int status) {
    for (;;)
        call_host(SYS_EXIT, status, 0, 0);
}

int crossproof_host_arguments(char **argv, int capacity) {
    size_t available;
    int argc = call_host(SYS_ARGC, 0, 0, 0);
    /* Rounded up, so that the arguments do not decide how later reservations are aligned. */
    const size_t size = (call_host(SYS_ARGV_SIZE, 0, 0, 0) + 63) & -64;
    char **table = crossproof_platform_reserve(size, &available);
    if (argc > capacity || !table)
        return -1;
    call_host(SYS_ARGV, (uintptr_t)table, 0, 0);
    for (int i = 0; i <= argc; i++)
        argv[i] = table[i];
    return argc;
}
