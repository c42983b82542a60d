/* Kernels that put each element `x` through an expression. */
#ifndef TFLITE_MAP_H
#define TFLITE_MAP_H

#include "elements.h"

#define MAP(name, type, expression)                                                                \
    int tflite_##name(const tflite_layer *layer) {                                                 \
        const type *input = layer->inputs[0]->data;                                                \
        type *output = layer->outputs[0]->data;                                                    \
        for (int32_t i = 0, count = layer->inputs[0]->count; i < count; i++) {                     \
            const type x = input[i];                                                               \
            output[i] = (type)(expression);                                                        \
        }                                                                                          \
        return 0;                                                                                  \
    }

#endif
