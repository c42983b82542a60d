#pragma once
#include "tensorflow/lite/micro/micro_interpreter.h"

namespace tflite {

TFLMRegistration Register_NEG(), Register_RELU(), Register_SQUARE();

template <int> struct MicroMutableOpResolver : MicroOpResolver {
    TfLiteStatus AddNeg(TFLMRegistration kernel = Register_NEG()) { return add(59, kernel); }
    TfLiteStatus AddRelu(TFLMRegistration kernel = Register_RELU()) { return add(19, kernel); }
    TfLiteStatus AddSquare(TFLMRegistration kernel = Register_SQUARE()) { return add(92, kernel); }

    TfLiteStatus add(int code, TFLMRegistration kernel) {
        kernels[code] = kernel;
        return kTfLiteOk;
    }
};

template <float function(float, int)> TFLMRegistration for_each_element() {
    return {[](TfLiteContext *context, TfLiteNode *node) {
        const TfLiteEvalTensor &x = context->tensors[node->inputs->data[0]];
        auto *y = static_cast<float *>(context->tensors[node->outputs->data[0]].data.data);
        for (int i = 0; i < x.dims->data[0] * x.dims->data[1]; i++)
            y[i] = function(static_cast<float *>(x.data.data)[i], i);
        return kTfLiteOk;
    }};
}

} // namespace tflite
