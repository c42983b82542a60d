/* The integer operators of a quantised ONNX model. qdq/ defines each in standard operators too. */
#ifndef CROSSPROOF_INTEGER_H
#define CROSSPROOF_INTEGER_H

#include <stdint.h>

/* A byte stands for (byte ^ flip) - zero, so that one kernel serves both int8 and uint8. */
typedef struct {
    int32_t flip, zero;
} qdq_format;

/* The limits are in the same terms as `zero`, and include any fused activation. */
typedef struct {
    qdq_format format;
    int32_t low, high;
} qdq_result;

/* How a sum becomes a result: (sum + bias) * multiplier / 2^shift, with ties to even. */
typedef struct {
    int32_t bias, multiplier, shift, weight_zero;
} qdq_channel;

typedef struct {
    int32_t size, results, taps, stride, dilation, padding;
} qdq_axis;

/* Inputs and results are NCHW, and weights OIHW. */
typedef struct {
    int32_t batches, groups, group_inputs, group_results;
    qdq_axis rows, columns;
    qdq_format input, weight;
    qdq_result result;
} qdq_conv_params;

typedef struct {
    int32_t planes;
    qdq_axis rows, columns;
    int32_t by_count; /* Whether there is a channel for each number of taps, or just the one. */
    qdq_format input;
    qdq_result result;
} qdq_pool_params;

typedef struct {
    int32_t batches, rows, depth, columns;
    int32_t right_batch_step, right_depth_step, right_column_step;
    qdq_format left, right;
    qdq_result result;
} qdq_matmul_params;

enum { QDQ_RANK = 5 };

typedef struct {
    qdq_format format;
    int32_t factor, steps[QDQ_RANK];
} qdq_term;

typedef struct {
    int32_t multiplies, shape[QDQ_RANK];
    qdq_term left, right;
    qdq_result result;
} qdq_binary_params;

typedef struct {
    int32_t outer, size, inner;
    qdq_format input;
    qdq_result result;
} qdq_softmax_params;

#define QDQ_KERNEL static __attribute__((noinline, unused))

static inline int32_t qdq_value(uint8_t byte, qdq_format format) {
    return (byte ^ format.flip) - format.zero;
}

QDQ_KERNEL uint8_t qdq_requantise(int32_t sum, const qdq_channel *channel,
                                  const qdq_result *result) {
    const int64_t product = ((int64_t)sum + channel->bias) * channel->multiplier;
    const int64_t half = (int64_t)1 << (channel->shift - 1);
    const int64_t is_odd = product >> channel->shift & 1;
    int64_t value = ((product + half - 1 + is_odd) >> channel->shift) + result->format.zero;
    value = value < result->low ? result->low : value > result->high ? result->high : value;
    return (uint8_t)(value ^ result->format.flip);
}

typedef struct {
    int32_t count, x_step, w_step;
    qdq_format x, w;
} qdq_run;

static inline int32_t qdq_dot(const uint8_t *x, const uint8_t *w, const qdq_run *run) {
    int32_t sum = 0;
    for (int32_t i = 0; i < run->count; i++)
        sum += qdq_value(x[i * run->x_step], run->x) * qdq_value(w[i * run->w_step], run->w);
    return sum;
}

/* The taps that fall inside the input. `origin` is where tap 0 falls. */
typedef struct {
    int32_t origin, first, end;
} qdq_span;

static inline qdq_span qdq_window(const qdq_axis *axis, int32_t position) {
    qdq_span span = {position * axis->stride - axis->padding, 0, axis->taps};
    while (span.first < span.end && span.origin + span.first * axis->dilation < 0)
        span.first++;
    while (span.end > span.first && span.origin + (span.end - 1) * axis->dilation >= axis->size)
        span.end--;
    return span;
}

static inline int32_t qdq_convolve(const qdq_conv_params *p, qdq_span rows, qdq_span columns,
                                   const uint8_t *x, const uint8_t *w, const qdq_run *run) {
    int32_t sum = 0;
    for (int32_t i = rows.first; i < rows.end; i++) {
        const int32_t start = (rows.origin + i * p->rows.dilation) * p->columns.size;
        for (int32_t j = columns.first; j < columns.end; j++)
            sum += qdq_dot(x + (start + columns.origin + j * p->columns.dilation),
                           w + i * p->columns.taps + j, run);
    }
    return sum;
}

QDQ_KERNEL void qdq_conv(const qdq_conv_params *p, const uint8_t *x, const uint8_t *weights,
                         const qdq_channel *channels, uint8_t *y) {
    const int32_t plane = p->rows.size * p->columns.size, taps = p->rows.taps * p->columns.taps;
    qdq_run run = {p->group_inputs, plane, taps, p->input, p->weight};
    for (int32_t n = 0; n < p->batches; n++)
        for (int32_t g = 0, c = 0; g < p->groups; g++, x += p->group_inputs * plane)
            for (; c < (g + 1) * p->group_results; c++) {
                const uint8_t *w = weights + c * p->group_inputs * taps;
                run.w.zero = channels[c].weight_zero;
                for (int32_t row = 0; row < p->rows.results; row++) {
                    const qdq_span rows = qdq_window(&p->rows, row);
                    for (int32_t column = 0; column < p->columns.results; column++) {
                        const qdq_span columns = qdq_window(&p->columns, column);
                        const int32_t sum = qdq_convolve(p, rows, columns, x, w, &run);
                        *y++ = qdq_requantise(sum, &channels[c], &p->result);
                    }
                }
            }
}

QDQ_KERNEL void qdq_pool(const qdq_pool_params *p, const uint8_t *x, const qdq_channel *channels,
                         uint8_t *y) {
    for (int32_t plane = 0; plane < p->planes; plane++, x += p->rows.size * p->columns.size)
        for (int32_t row = 0; row < p->rows.results; row++)
            for (int32_t column = 0; column < p->columns.results; column++) {
                const qdq_span rows = qdq_window(&p->rows, row);
                const qdq_span columns = qdq_window(&p->columns, column);
                int32_t sum = 0, count = 0;
                for (int32_t i = rows.first; i < rows.end; i++) {
                    const int32_t start = (rows.origin + i * p->rows.dilation) * p->columns.size;
                    for (int32_t j = columns.first; j < columns.end; j++, count++)
                        sum += qdq_value(x[start + columns.origin + j * p->columns.dilation],
                                         p->input);
                }
                *y++ = qdq_requantise(sum, &channels[p->by_count ? count : 0], &p->result);
            }
}

QDQ_KERNEL void qdq_matmul(const qdq_matmul_params *p, const uint8_t *left, const uint8_t *right,
                           const qdq_channel *channels, uint8_t *y) {
    qdq_run run = {p->depth, 1, p->right_depth_step, p->left, p->right};
    for (int32_t n = 0; n < p->batches; n++, right += p->right_batch_step)
        for (int32_t row = 0; row < p->rows; row++, left += p->depth)
            for (int32_t c = 0; c < p->columns; c++) {
                run.w.zero = channels[c].weight_zero;
                const int32_t sum = qdq_dot(left, right + c * p->right_column_step, &run);
                *y++ = qdq_requantise(sum, &channels[c], &p->result);
            }
}

QDQ_KERNEL void qdq_binary(const qdq_binary_params *p, const uint8_t *left, const uint8_t *right,
                           const qdq_channel *channel, uint8_t *y) {
    int32_t index[QDQ_RANK] = {0}, at_left = 0, at_right = 0;
    for (int axis = 0; axis >= 0;) {
        const int32_t a = qdq_value(left[at_left], p->left.format) * p->left.factor;
        const int32_t b = qdq_value(right[at_right], p->right.format) * p->right.factor;
        *y++ = qdq_requantise(p->multiplies ? a * b : a + b, channel, &p->result);
        for (axis = QDQ_RANK - 1; axis >= 0; index[axis--] = 0) {
            const int32_t move = ++index[axis] < p->shape[axis] ? 1 : 1 - p->shape[axis];
            at_left += move * p->left.steps[axis];
            at_right += move * p->right.steps[axis];
            if (move == 1)
                break;
        }
    }
}

QDQ_KERNEL void qdq_lookup(int32_t count, int32_t flip, const uint8_t *x, const uint8_t *table,
                           uint8_t *y) {
    for (int32_t i = 0; i < count; i++)
        y[i] = table[x[i] ^ flip];
}

/* `powers` has 2^30 times the exponential of each number of steps below the largest input. */
QDQ_KERNEL void qdq_softmax(const qdq_softmax_params *p, const uint8_t *x, const int32_t *powers,
                            const qdq_channel *channel, uint8_t *y) {
    const int32_t block = p->size * p->inner, flip = p->input.flip;
    for (int32_t n = 0; n < p->outer; n++, x += block, y += block)
        for (int32_t start = 0; start < p->inner; start++) {
            int32_t largest = 0;
            uint64_t sum = 0;
            for (int32_t i = start; i < block; i += p->inner)
                largest = (x[i] ^ flip) > largest ? x[i] ^ flip : largest;
            for (int32_t i = start; i < block; i += p->inner)
                sum += (uint32_t)powers[largest - (x[i] ^ flip)];
            for (int32_t i = start; i < block; i += p->inner) {
                const uint64_t share = ((uint64_t)powers[largest - (x[i] ^ flip)] << 30) / sum;
                y[i] = qdq_requantise((int32_t)share, channel, &p->result);
            }
        }
}

#endif
