/* FULLY_CONNECTED and BATCH_MATMUL. */
#include "sums.h"
#include "walk.h"

INLINE void fully_connected(const tflite_layer *layer, int dtype) {
    const tflite_fc_params *p = layer->params;
    const tflite_quant *quant = &p->quant;
    int32_t written = 0;
    for (int32_t batch = 0; batch < p->batches; batch++) {
        const vector x = vector_at(dtype, layer->inputs[0], batch * p->depth, quant->input_offset);
        for (int32_t unit = 0; unit < p->units; unit++) {
            const vector w = vector_at(weights_for(dtype), layer->inputs[1], unit * p->depth,
                                       quant->filter_offset);
            sum total = {0, 0, 0};
            add_products(&total, x, w, p->depth);
            store_sum(dtype, layer->outputs[0]->data, written++, total, layer->inputs[2], unit,
                      quant);
        }
    }
}

INLINE void batch_matmul(const tflite_layer *layer, int dtype) {
    const tflite_matmul_params *p = layer->params;
    const tflite_quant *quant = &p->quant;
    const int32_t row_step = p->adj_x ? 1 : p->depth, column_step = p->adj_y ? p->depth : 1;
    int32_t written = 0;
    cursor at = {0};
    do {
        for (int32_t row = 0; row < p->rows; row++)
            for (int32_t column = 0; column < p->columns; column++) {
                const vector x = vector_at(dtype, layer->inputs[0], at.first + row * row_step,
                                           quant->input_offset);
                const vector y = vector_at(dtype, layer->inputs[1],
                                           at.second + column * column_step, quant->filter_offset);
                sum total = {0, 0, 0};
                add_products(&total, strided(x, p->adj_x ? p->rows : 1),
                             strided(y, p->adj_y ? 1 : p->columns), p->depth);
                store_sum(dtype, layer->outputs[0]->data, written++, total, NULL, 0, quant);
            }
    } while (advance(&p->batches, &at));
}

KERNELS(fully_connected, fully_connected(layer, dtype))
KERNELS(batch_matmul, batch_matmul(layer, dtype))
