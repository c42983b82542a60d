/* Steps through a tflite_walk. Start from a cursor of zeros, which is the first position. */
#ifndef TFLITE_WALK_H
#define TFLITE_WALK_H

#include "elements.h"

typedef struct {
    int32_t first, second;
    int32_t index[CROSSPROOF_MAX_RANK];
} cursor;

/* False after the last position, and the cursor is then back at the first. */
INLINE bool advance(const tflite_walk *walk, cursor *at) {
    for (int32_t i = walk->rank - 1; i >= 0; i--) {
        const tflite_axis *axis = &walk->axes[i];
        if (++at->index[i] < axis->count) {
            at->first += axis->first_step;
            at->second += axis->second_step;
            return true;
        }
        at->index[i] = 0;
        at->first -= (axis->count - 1) * axis->first_step;
        at->second -= (axis->count - 1) * axis->second_step;
    }
    return false;
}

#endif
