/* The tables that are generated from a model, for the engine to run. */
#ifndef TFLITE_MODEL_H
#define TFLITE_MODEL_H

#include "tflite_kernel.h"

typedef struct {
    tflite_kernel *kernel; /* NULL if the output is the input under another shape. */
    tflite_layer layer;
    uint32_t number;
    uint16_t traced_count; /* Of `layer.outputs`, where the variables that it updates follow. */
    bool is_users;
} tflite_step;

typedef struct {
    void *data;
    uint32_t size;
    uint8_t first_byte; /* What every byte holds before the first call. */
} tflite_variable;

typedef struct {
    crossproof_signature signature;
    void *const *inputs, *const *outputs;
    const tflite_variable *variables;
    const tflite_step *steps; /* The first `setup_count` run only once. */
    uint32_t variable_count, setup_count, step_count;
    const void *arena;
    size_t arena_size;
} tflite_model;

extern const tflite_model tflite_the_model;

#endif
