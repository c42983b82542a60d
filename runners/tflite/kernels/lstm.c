/* UNIDIRECTIONAL_SEQUENCE_LSTM. A step's outputs hold its new hidden state until all of the old
 * one has been read, so it needs no scratch memory. */
#include <math.h>
#include <string.h>

#include "sums.h"

enum { INPUT = 0, INPUT_WEIGHTS = 1, RECURRENT_WEIGHTS = 5, BIASES = 12, HIDDEN = 18, CELL = 19 };
enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE, GATES };

/* Where one unit of one step is. */
typedef struct {
    int32_t batch, row, unit;
} place;

INLINE sum product(int dtype, const tflite_tensor *x, int32_t row, const tflite_tensor *weights,
                   int32_t unit, const tflite_quant *quant) {
    const int32_t depth = weights->shape[1];
    sum total = {0, 0, 0};
    add_products(&total, vector_at(dtype, x, row * depth, quant->input_offset),
                 vector_at(weights_for(dtype), weights, unit * depth, quant->filter_offset), depth);
    return total;
}

INLINE sum from_input(const tflite_layer *layer, int dtype, place at, int gate) {
    const tflite_lstm_params *p = layer->params;
    return product(dtype, layer->inputs[INPUT], at.row, layer->inputs[INPUT_WEIGHTS + gate],
                   at.unit, &p->gates[gate].input);
}

INLINE sum from_hidden(const tflite_layer *layer, int dtype, place at, int gate) {
    const tflite_lstm_params *p = layer->params;
    return product(dtype, layer->inputs[HIDDEN], at.batch, layer->inputs[RECURRENT_WEIGHTS + gate],
                   at.unit, &p->gates[gate].recurrent);
}

static int32_t tanh_of_cell(const tflite_lstm_params *p, int32_t cell) {
    const int32_t shift = 12 + p->cell_scale_power;
    const int32_t x =
        shift >= 0 ? wrapping_mul(cell, 3 << shift) : (cell * 3 + (1 << (-shift - 1))) >> -shift;
    return tflite_tanh_by_table(x, p->table);
}

INLINE void integer_unit(const tflite_layer *layer, int dtype, place at) {
    const tflite_lstm_params *p = layer->params;
    int32_t gates[GATES];
    for (int i = 0; i < GATES; i++) {
        const int32_t x =
            saturate(S16, finished(dtype, from_input(layer, dtype, at, i),
                                   layer->inputs[BIASES + i], at.unit, &p->gates[i].input) +
                              finished(dtype, from_hidden(layer, dtype, at, i), NULL, at.unit,
                                       &p->gates[i].recurrent));
        gates[i] =
            (i == CELL_GATE ? tflite_tanh_by_table : tflite_logistic_by_table)(3 * x, p->table);
    }
    int16_t *cell = element(S16, layer->inputs[CELL], at.batch * p->units + at.unit);
    const int32_t kept = saturate(S16, rescaled(gates[FORGET_GATE] * *cell, p->forget_to_cell));
    const int32_t added =
        saturate(S16, rescaled(gates[INPUT_GATE] * gates[CELL_GATE], p->input_to_cell));
    *cell = (int16_t)activate(kept + added, &p->cell_clip);
    const int32_t hidden = rescaled(gates[OUTPUT_GATE] * tanh_of_cell(p, *cell), p->output);
    store(dtype, layer->outputs[0]->data, at.row * p->units + at.unit,
          saturate(dtype, wrapping_add(hidden, p->output_offset)));
}

static void float_unit(const tflite_layer *layer, place at) {
    const tflite_lstm_params *p = layer->params;
    float gates[GATES];
    for (int i = 0; i < GATES; i++) {
        const float x =
            with_bias(from_input(layer, F32, at, i), layer->inputs[BIASES + i], at.unit) +
            from_hidden(layer, F32, at, i).f32;
        gates[i] = i == CELL_GATE ? tanhf(x) : 1 / (1 + expf(-x));
    }
    float *cell = element(F32, layer->inputs[CELL], at.batch * p->units + at.unit);
    *cell = activate_f32(gates[FORGET_GATE] * *cell + gates[INPUT_GATE] * gates[CELL_GATE],
                         &p->cell_clip);
    store_f32(layer->outputs[0]->data, at.row * p->units + at.unit,
              gates[OUTPUT_GATE] * tanhf(*cell));
}

INLINE void lstm(const tflite_layer *layer, int dtype) {
    const tflite_lstm_params *p = layer->params;
    for (int32_t batch = 0; batch < p->batches; batch++)
        for (int32_t time = 0; time < p->time_steps; time++) {
            const int32_t row =
                p->time_major ? time * p->batches + batch : batch * p->time_steps + time;
            for (place at = {batch, row, 0}; at.unit < p->units; at.unit++)
                if (dtype == F32)
                    float_unit(layer, at);
                else
                    integer_unit(layer, dtype, at);
            memcpy(element(dtype, layer->inputs[HIDDEN], batch * p->units),
                   element(dtype, layer->outputs[0], row * p->units),
                   (size_t)p->units * size_of(dtype));
        }
}

KERNELS(lstm, lstm(layer, dtype))
