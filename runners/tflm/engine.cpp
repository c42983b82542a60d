// TFLite Micro behind the harness. It reads tensors only as kernels do, so it does not depend on
// TF_LITE_STATIC_MEMORY, which changes the layout of TfLiteTensor.
#include <new>

#include "crossproof_tflm.h"

namespace {

class Interpreter final : public tflite::MicroInterpreter {
  public:
    using MicroInterpreter::MicroInterpreter;

    const TfLiteEvalTensor &tensor(int number) const {
        return *context().GetEvalTensor(&context(), number);
    }
};

alignas(Interpreter) unsigned char interpreter_memory[sizeof(Interpreter)];
Interpreter *interpreter; // Never destroyed: the program ends with the last call.
const tflite::SubGraph *graph;
const TfLiteNode *running;
uint32_t next_layer;

uint32_t dtype_of(TfLiteType type) {
    switch (type) {
    case kTfLiteFloat32: return CROSSPROOF_FLOAT32;
    case kTfLiteFloat64: return CROSSPROOF_FLOAT64;
    case kTfLiteFloat16: return CROSSPROOF_FLOAT16;
    case kTfLiteInt8: return CROSSPROOF_INT8;
    case kTfLiteInt16: return CROSSPROOF_INT16;
    case kTfLiteInt32: return CROSSPROOF_INT32;
    case kTfLiteInt64: return CROSSPROOF_INT64;
    case kTfLiteUInt8: return CROSSPROOF_UINT8;
    case kTfLiteUInt16: return CROSSPROOF_UINT16;
    case kTfLiteUInt32: return CROSSPROOF_UINT32;
    case kTfLiteUInt64: return CROSSPROOF_UINT64;
    case kTfLiteBool: return CROSSPROOF_BOOL;
    default: return 0;
    }
}

// Its dtype is 0 if it cannot be compared.
crossproof_tensor_type type_of(const TfLiteEvalTensor &tensor) {
    if (!tensor.dims || tensor.dims->size > CROSSPROOF_MAX_RANK)
        return {};
    crossproof_tensor_type type = {dtype_of(tensor.type), static_cast<uint32_t>(tensor.dims->size), {}};
    for (uint32_t axis = 0; axis < type.rank; axis++)
        type.shape[axis] = tensor.dims->data[axis];
    return type;
}

void trace(int number) {
    const TfLiteEvalTensor &tensor = interpreter->tensor(number);
    if (const crossproof_tensor_type type = type_of(tensor); type.dtype && tensor.data.data)
        crossproof_trace(number, &type, tensor.data.data);
}

// Its outputs, then the variable tensors that it may have updated.
int trace_layer() {
    for (int i = 0; running->outputs && i < running->outputs->size; i++)
        trace(running->outputs->data[i]);
    for (int i = 0; running->inputs && i < running->inputs->size; i++)
        if (const int number = running->inputs->data[i];
            number >= 0 && graph->tensors()->Get(number)->is_variable())
            trace(number);
    return 0;
}

struct Buffers {
    size_t count;
    crossproof_tensor_type *types;
    void **data;
};

bool describe(const flatbuffers::Vector<int32_t> &numbers, Buffers *buffers) {
    const size_t count = buffers->count = numbers.size();
    void *memory = crossproof_arena(count * (sizeof(void *) + sizeof *buffers->types) + 1);
    if (!memory)
        return false;
    buffers->data = static_cast<void **>(memory);
    buffers->types = reinterpret_cast<crossproof_tensor_type *>(buffers->data + count);
    for (size_t i = 0; i < count; i++) {
        const TfLiteEvalTensor &tensor = interpreter->tensor(numbers.Get(i));
        buffers->types[i] = type_of(tensor);
        buffers->data[i] = tensor.data.data;
    }
    return true;
}

// The harness fills supplied outputs with wrong values, which a constant or a variable must not get.
bool may_supply(const Buffers &outputs, const uint8_t *arena) {
    for (size_t i = 0; i < outputs.count; i++)
        if (reinterpret_cast<uintptr_t>(outputs.data[i]) - reinterpret_cast<uintptr_t>(arena) >=
                crossproof::arena_size ||
            graph->tensors()->Get(interpreter->outputs().Get(i))->is_variable())
            return false;
    return true;
}

Buffers own_outputs;

} // namespace

TfLiteStatus crossproof::run_layer(Invoke invoke, TfLiteContext *context, TfLiteNode *node) {
    if (running) // It is in the subgraph of an IF, a WHILE or a CALL_ONCE, which is the layer.
        return invoke(context, node);
    running = node;
    crossproof_layer = next_layer++;
    const TfLiteStatus status = invoke(context, node);
    if (crossproof_tracing && status == kTfLiteOk)
        crossproof_uncounted(trace_layer);
    running = nullptr;
    return status;
}

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    using crossproof::arena_size, crossproof::variable_count;
    if (!request->model)
        return crossproof_fail("this runner needs a model: give --model_path=FILE.tflite");
    const tflite::Model *model = tflite::GetModel(request->model);
    const tflite::MicroOpResolver *operators = crossproof::add_operators();
    auto *arena = operators ? static_cast<uint8_t *>(crossproof_arena(arena_size)) : nullptr;
    if (!arena)
        return 1;
    graph = model->subgraphs()->Get(0);
    auto *allocator = tflite::MicroAllocator::Create(arena, arena_size);
    auto *variables =
        variable_count ? tflite::MicroResourceVariables::Create(allocator, variable_count) : nullptr;
    interpreter = ::new (interpreter_memory) Interpreter(model, *operators, allocator, variables);
    if (interpreter->AllocateTensors() != kTfLiteOk)
        return crossproof_fail("TFLite Micro could not prepare the model. If its arena of %lu bytes "
                               "is too small, give the model options: {arena: SIZE}",
                               static_cast<unsigned long>(arena_size));
    crossproof_arena_used(arena, arena_size, interpreter->arena_used_bytes());

    Buffers inputs;
    if (!describe(interpreter->inputs(), &inputs) || !describe(interpreter->outputs(), &own_outputs))
        return 1;
    *signature = {inputs.count, inputs.types, own_outputs.count, own_outputs.types};
    crossproof_supply_buffers(inputs.data, may_supply(own_outputs, arena) ? own_outputs.data : nullptr);
    return 0;
}

int crossproof_engine_run(void *const *, void *const *outputs) {
    next_layer = 0;
    if (const TfLiteStatus status = interpreter->Invoke(); status != kTfLiteOk)
        return crossproof_fail("TFLite Micro failed in layer %lu, with status %d",
                               static_cast<unsigned long>(next_layer - 1), static_cast<int>(status));
    crossproof_layer = CROSSPROOF_NO_LAYER;
    for (size_t i = 0; i < own_outputs.count; i++)
        if (outputs[i] != own_outputs.data[i])
            __builtin_memcpy(outputs[i], own_outputs.data[i],
                             crossproof_tensor_size(&own_outputs.types[i]));
    return 0;
}
