/* The part of a sliding window that lies inside the image, along one axis. */
#ifndef TFLITE_WINDOW_H
#define TFLITE_WINDOW_H

#include "elements.h"

enum { N, H, W, C };

typedef struct {
    int32_t first, end; /* Of the taps. */
    int32_t start;      /* Where the first of them falls. */
} span;

/* `origin` is where tap 0 falls, which may be in the padding. */
INLINE span inside(int32_t origin, int32_t taps, int32_t dilation, int32_t size) {
    span part = {0, taps, origin};
    for (; part.start < 0 && part.first < taps; part.start += dilation)
        part.first++;
    while (part.end > part.first && origin + (part.end - 1) * dilation >= size)
        part.end--;
    if (part.first == part.end)
        part.start = 0;
    return part;
}

INLINE int32_t pixel(const tflite_tensor *image, int32_t n, int32_t y, int32_t x) {
    return ((n * image->shape[H] + y) * image->shape[W] + x) * image->shape[C];
}

#define FOR_EACH_PIXEL(image, n, y, x)                                                             \
    for (int32_t n = 0; n < (image)->shape[N]; n++)                                                \
        for (int32_t y = 0; y < (image)->shape[H]; y++)                                            \
            for (int32_t x = 0; x < (image)->shape[W]; x++)

#endif
