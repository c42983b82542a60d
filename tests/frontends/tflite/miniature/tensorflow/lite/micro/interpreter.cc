#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

namespace tflite {

MicroAllocator *MicroAllocator::Create(uint8_t *arena, size_t size) {
    static MicroAllocator allocator;
    return &(allocator = {arena, size, 0});
}

void *MicroAllocator::take(size_t bytes) {
    used += bytes;
    return used <= size ? arena + used - bytes : nullptr;
}

MicroInterpreter::MicroInterpreter(const Model *model, const MicroOpResolver &resolver,
                                   MicroAllocator *allocator, MicroResourceVariables *)
    : model_(model), graph_(model->subgraphs()->Get(0)), resolver_(resolver), allocator_(allocator) {}

// Every tensor is a float matrix with memory of its own.
TfLiteStatus MicroInterpreter::AllocateTensors() {
    const auto *tensors = graph_->tensors();
    context_.GetEvalTensor = [](const TfLiteContext *context, int i) { return &context->tensors[i]; };
    context_.tensors = static_cast<TfLiteEvalTensor *>(allocator_->take(32 * tensors->size()));
    for (size_t i = 0; i < tensors->size(); i++) {
        const auto *dims = tensors->Get(i)->child<TfLiteIntArray>(0);
        void *data = allocator_->take(4 * dims->data[0] * dims->data[1]);
        if (!data)
            return kTfLiteError;
        context_.tensors[i] = {{data}, dims, kTfLiteFloat32};
    }
    return kTfLiteOk;
}

TfLiteStatus MicroInterpreter::Invoke() {
    const auto *operators = graph_->child<Vector<Table>>(3);
    for (size_t i = 0; i < operators->size(); i++) {
        const Table *each = operators->Get(i);
        const Table *code = model_->child<Vector<Table>>(1)->Get(each->number<uint32_t>(0));
        TfLiteNode node = {each->child<TfLiteIntArray>(1), each->child<TfLiteIntArray>(2)};
        if (resolver_.FindOp(code->number<BuiltinOperator>(3))->invoke(&context_, &node))
            return kTfLiteError;
    }
    return kTfLiteOk;
}

static float negate(float x, int) { return -x; }
static float rectify(float x, int) { return x > 0 ? x : 0; }
static float square(float x, int) { return x * x; }

TFLMRegistration Register_NEG() { return for_each_element<negate>(); }
TFLMRegistration Register_RELU() { return for_each_element<rectify>(); }
TFLMRegistration Register_SQUARE() { return for_each_element<square>(); }

} // namespace tflite
