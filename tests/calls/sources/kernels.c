/* Correct functions, with every kind of parameter. */
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int scale(const int16_t *x, int32_t *y, size_t n, int gain) {
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] * gain;
    return (int)n;
}

void nothing(void) {}

int8_t narrow(int8_t a) { return a; }
uint64_t wide(uint8_t a, uint64_t b) { return b - a; }
bool negate(bool a) { return !a; }
float halve(float a) { return a / 2; }
float complex swapped(float complex a) { return __builtin_complex(cimagf(a), crealf(a)); }

/* More than any ABI has registers for. */
double mixed(int8_t a, double b, int64_t c, float d, uint16_t e, double f, int g, float h, int i,
             int j, int k, int64_t l) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l;
}

typedef enum { STATUS_OK, STATUS_BAD_SIZE = -2 } status;
enum mode { MODE_COPY, MODE_NEGATE };

typedef struct {
    int32_t min, max;
} limits;

typedef struct {
    enum mode mode;
    int64_t offset;
    limits clamp;
    const int32_t *bias;
    int16_t dims[2];
    struct {
        void *buf;
        int32_t size;
    } context;
} params;

status apply(const params *p, const int32_t *x, int32_t *y) {
    const int n = p->dims[0] * p->dims[1];
    if (p->context.buf) {
        if (p->context.size < n)
            return STATUS_BAD_SIZE;
        memset(p->context.buf, 7, (size_t)n);
    }
    for (int i = 0; i < n; i++) {
        int64_t v = (p->mode == MODE_NEGATE ? -x[i] : x[i]) + p->offset + (p->bias ? p->bias[i] : 0);
        y[i] = (int32_t)(v < p->clamp.min ? p->clamp.min : v > p->clamp.max ? p->clamp.max : v);
    }
    return STATUS_OK;
}

typedef struct {
    float x, y;
} point;
typedef struct {
    char tag;
    double weights[3];
    point at;
} large;
float total_x(const point *points, int count) { return count ? points->x + total_x(points + 1, count - 1) : 0; }
point mirrored(point p) { return (point){p.y, p.x}; }
large doubled(int before, large l, int after) {
    for (int i = 0; i < 3; i++)
        l.weights[i] = 2 * l.weights[i] + before - after;
    return l;
}

typedef struct __attribute__((packed)) {
    uint8_t kind;
    uint32_t length;
} header;
uint32_t length_of(header *h) { return h->length++; }
uint32_t length_by_value(header h) { return h.length; }

typedef struct {
    unsigned on : 1;
    int level : 5;
    unsigned rest : 13;
    union {
        float real;
        uint32_t bits;
    };
} flags;
uint32_t toggle(flags *f) {
    f->on = !f->on;
    f->level = -f->level;
    return f->bits;
}

typedef struct {
    uint8_t id;
    float gain;
    int16_t *samples;
} channel;
void amplify(channel *channels, int count) {
    for (int i = 0; i < count; i++) {
        channels[i].samples[0] = (int16_t)(channels[i].samples[0] * channels[i].gain);
        channels[i].id++;
    }
}

int sum_rows(const int32_t *const *rows, int count) { return count ? rows[count - 1][0] + sum_rows(rows, count - 1) : 0; }
float trace(const float m[][3]) { return m[0][0] + m[1][1] + m[2][2]; }
void sizes(size_t *out) { *out = sizeof(void *); }
size_t length(const char *text) { return strlen(text); }
const char *version(void) { return "1.2"; }
uintptr_t address(const void *p) { return (uintptr_t)p; }
int is_null(const void *p) { return p == NULL; }
ptrdiff_t distance(const int16_t *begin, const int16_t *end) { return end - begin; }
int16_t *largest(int16_t *x, int n) {
    int16_t *best = x;
    for (int i = 0; i < n; i++)
        best = x[i] > *best ? x + i : best;
    return best;
}
int previous(const int16_t *x) { return x[-1]; }

int twice(int a) { return 2 * a; }
int through(int (*f)(int), int a) { return f(a); }
const limits int8_limits = {-128, 127};
int span(const limits *l) { return l->max - l->min; }
const int16_t primes[4] = {2, 3, 5, 7};

/* State, of each kind. */
static int total;
int accumulate(int a) { return total += a; }
void reset(void) { total = 0; }

typedef struct {
    int16_t *history;
    uint16_t taps, next;
} delay;
void delay_init(delay *d, int16_t *history, uint16_t taps) { *d = (delay){history, taps, 0}; }
int16_t delay_step(delay *d, int16_t x) {
    int16_t oldest = d->history[d->next];
    d->history[d->next] = x;
    d->next = (uint16_t)((d->next + 1) % d->taps);
    return oldest;
}

static int32_t *kept;
void keep(int32_t *counter) { kept = counter; }
int32_t bump(const int16_t *frame) { return *kept += frame[0]; }
int32_t look(const int32_t *counter) { return *counter; }

struct counter;
struct counter *counter_new(int start) {
    int *c = malloc(sizeof *c);
    *c = start;
    return (struct counter *)c;
}
int counter_next(struct counter *c) { return ++*(int *)c; }

void greet(int n) { printf("hello %d", n); }
int deep(int n) {
    volatile char frame[5000];
    frame[n] = 1;
    return frame[n];
}
int logged(const char *format, ...) { return format[0]; }

static int hidden(int a) { return a + 1; }
int shown(int a) { return hidden(a); }

int main(void) { return 1; }
