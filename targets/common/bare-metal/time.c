/* A clock that repeats exactly: it starts at zero, and only reading it or sleeping moves it. */
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "bare_metal.h"

enum { MICROSECONDS = 1000000, STEP = 10000 }; /* A step is one tick of the coarsest clock(). */

static uint64_t now;

static uint64_t read_clock(void) { return now += STEP; }

WEAK int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    (void)zone;
    uint64_t at = read_clock();
    if (time)
        *time = (struct timeval){.tv_sec = at / MICROSECONDS, .tv_usec = at % MICROSECONDS};
    return 0;
}

WEAK int clock_gettime(clockid_t which, struct timespec *time) {
    (void)which;
    uint64_t at = read_clock();
    *time = (struct timespec){.tv_sec = at / MICROSECONDS, .tv_nsec = at % MICROSECONDS * 1000};
    return 0;
}

WEAK clock_t times(struct tms *used) {
    clock_t ticks = read_clock() * CLOCKS_PER_SEC / MICROSECONDS;
    if (used)
        *used = (struct tms){.tms_utime = ticks};
    return ticks;
}

WEAK int usleep(useconds_t microseconds) {
    now += microseconds;
    return 0;
}

WEAK unsigned sleep(unsigned seconds) {
    now += (uint64_t)seconds * MICROSECONDS;
    return 0;
}

WEAK int nanosleep(const struct timespec *length, struct timespec *left) {
    (void)left;
    now += (uint64_t)length->tv_sec * MICROSECONDS + (length->tv_nsec + 999) / 1000;
    return 0;
}
