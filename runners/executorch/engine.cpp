// ExecuTorch behind the harness. It uses only the core runtime, and takes
// its memory from the harness, so that the same code serves Linux and bare metal.
#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "crossproof_engine.h"
#include "plan.h"
#include "runtime.h"

namespace {

using namespace executorch::runtime;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;

constexpr size_t ARENA_ALIGNMENT = 16;
constexpr uint8_t UNWRITTEN = 0xa5;

// Nothing is destroyed: the program ends with the last call.
template <class T> T *array_of(size_t count) {
    return static_cast<T *>(crossproof_arena(std::max<size_t>(count * sizeof(T), 1)));
}

template <class T, class... Arguments> T *make(Arguments &&...arguments) {
    void *memory = crossproof_arena(sizeof(T));
    return memory ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

class ArenaAllocator final : public MemoryAllocator {
  public:
    ArenaAllocator() : MemoryAllocator(0, nullptr) {}

    void *allocate(size_t size, size_t alignment) override {
        const size_t slack = alignment > ARENA_ALIGNMENT ? alignment : 0;
        uint8_t *memory = size <= SIZE_MAX - slack ? array_of<uint8_t>(size + slack) : nullptr;
        return memory ? memory + (-reinterpret_cast<uintptr_t>(memory) & (alignment - 1)) : nullptr;
    }
};

class ModelLoader final : public DataLoader {
  public:
    ModelLoader(const void *data, size_t size)
        : data_(static_cast<const uint8_t *>(data)), size_(size) {}

    Result<FreeableBuffer> load(size_t offset, size_t size, const SegmentInfo &) const override {
        if (!holds(offset, size))
            return Error::InvalidProgram;
        return FreeableBuffer(data_ + offset, size, nullptr);
    }

    Error load_into(size_t offset, size_t size, const SegmentInfo &, void *into) const override {
        if (!holds(offset, size))
            return Error::InvalidProgram;
        std::memcpy(into, data_ + offset, size);
        return Error::Ok;
    }

    Result<size_t> size() const override { return size_; }

  private:
    bool holds(size_t offset, size_t size) const {
        return offset <= size_ && size <= size_ - offset;
    }

    const uint8_t *data_;
    size_t size_;
};

// Work shared among threads is summed in an order that depends on the machine.
void use_one_thread() {
#ifdef ET_USE_THREADPOOL
    executorch::extension::threadpool::NoThreadPoolGuard::set_enabled(true);
#endif
}

Method *method;
crossproof::Plan plan;
const EValue *values;
crossproof_tensor_type *output_types;

int failed(const char *what, Error error) {
    return crossproof_fail("ExecuTorch could not %s (error 0x%x)", what,
                           static_cast<unsigned>(error));
}

uint32_t dtype_of(ScalarType type) {
    switch (type) {
    case ScalarType::Float: return CROSSPROOF_FLOAT32;
    case ScalarType::Double: return CROSSPROOF_FLOAT64;
    case ScalarType::Half: return CROSSPROOF_FLOAT16;
    case ScalarType::BFloat16: return CROSSPROOF_BFLOAT16;
    case ScalarType::Char: return CROSSPROOF_INT8;
    case ScalarType::Short: return CROSSPROOF_INT16;
    case ScalarType::Int: return CROSSPROOF_INT32;
    case ScalarType::Long: return CROSSPROOF_INT64;
    case ScalarType::Byte: return CROSSPROOF_UINT8;
    case ScalarType::UInt16: return CROSSPROOF_UINT16;
    case ScalarType::UInt32: return CROSSPROOF_UINT32;
    case ScalarType::UInt64: return CROSSPROOF_UINT64;
    case ScalarType::Bool: return CROSSPROOF_BOOL;
    default: return 0;
    }
}

int describe(const char *role, unsigned long index, const Result<TensorInfo> &tensor,
             crossproof_tensor_type *type) {
    if (!tensor.ok())
        return crossproof_fail("%s %lu is not a tensor. Export it as one", role, index);
    const auto sizes = tensor->sizes();
    const auto order = tensor->dim_order();
    *type = {dtype_of(tensor->scalar_type()), static_cast<uint32_t>(sizes.size()), {}};
    if (!type->dtype || type->rank > CROSSPROOF_MAX_RANK)
        return crossproof_fail("%s %lu has ScalarType %d and rank %lu, which cannot be compared",
                               role, index, static_cast<int>(tensor->scalar_type()),
                               static_cast<unsigned long>(type->rank));
    if (!std::is_sorted(order.begin(), order.end()))
        return crossproof_fail("%s %lu is not row-major. Export it as contiguous", role, index);
    std::copy(sizes.begin(), sizes.end(), type->shape);
    return 0;
}

int describe(const MethodMeta &meta, crossproof_signature *signature) {
    auto *input_types = array_of<crossproof_tensor_type>(meta.num_inputs() + meta.num_outputs());
    if (!input_types)
        return 1;
    output_types = input_types + meta.num_inputs();
    *signature = {meta.num_inputs(), input_types, meta.num_outputs(), output_types};
    int problems = 0;
    for (size_t i = 0; i < meta.num_inputs(); i++)
        problems |= describe("input", i, meta.input_tensor_meta(i), &input_types[i]);
    for (size_t i = 0; i < meta.num_outputs(); i++)
        problems |= describe("output", i, meta.output_tensor_meta(i), &output_types[i]);
    return problems;
}

int require_backends(const MethodMeta &meta) {
    int problems = 0;
    for (size_t i = 0; i < meta.num_backends(); i++) {
        const auto name = meta.get_backend_name(i);
        if (name.ok() && !get_backend_class(*name))
            problems = crossproof_fail("this ExecuTorch has no delegate %s. Name its library under "
                                       "the runner's `keep`, or export without it",
                                       *name);
    }
    return problems;
}

bool has_kernel(const char *name, const char *overload) {
    const size_t length = std::strlen(name);
    const auto kernels = get_registered_kernels();
    return std::any_of(kernels.begin(), kernels.end(), [&](const Kernel &kernel) {
        const char *rest = kernel.name_ + length;
        return std::strncmp(kernel.name_, name, length) == 0 &&
               (*overload ? *rest == '.' && std::strcmp(rest + 1, overload) == 0 : !*rest);
    });
}

// The runtime would name them only in its log, which a release build leaves out.
int require_kernels() {
    const crossproof::Flat operators = plan.operators();
    char *missing = nullptr;
    constexpr size_t room = 2048;
    for (uint32_t i = 0; i < operators.size(); i++) {
        const char *name = operators[i].text(OPERATOR_NAME);
        const char *overload = operators[i].text(OPERATOR_OVERLOAD);
        if (has_kernel(name, overload))
            continue;
        const char *comma = missing ? ", " : "";
        if (!missing && !(missing = array_of<char>(room)))
            return 1;
        if (!*comma)
            *missing = '\0';
        for (const char *part : {comma, name, *overload ? "." : "", overload})
            std::strncat(missing, part, room - 1 - std::strlen(missing));
    }
    return missing && crossproof_fail("this ExecuTorch has no kernel for %s. Add one to the model's "
                                      "`sources`, or name its library under the runner's `keep`",
                                      missing);
}

MemoryManager *plan_memory(const MethodMeta &meta) {
    const size_t count = meta.num_memory_planned_buffers();
    auto *buffers = array_of<Span<uint8_t>>(count);
    for (size_t i = 0; buffers && i < count; i++) {
        const auto wanted = meta.memory_planned_buffer_size(i);
        const auto size = static_cast<size_t>(wanted.ok() ? *wanted : 0);
        if (!wanted.ok() || static_cast<int64_t>(size) != *wanted) {
            crossproof_fail("buffer %lu of the memory plan has an impossible size",
                            static_cast<unsigned long>(i));
            return nullptr;
        }
        uint8_t *memory = array_of<uint8_t>(size);
        if (!memory)
            return nullptr;
        std::memset(memory, UNWRITTEN, size);
        new (&buffers[i]) Span<uint8_t>(memory, size);
    }
    auto *allocator = make<ArenaAllocator>();
    auto *planned =
        buffers ? make<HierarchicalAllocator>(Span<Span<uint8_t>>(buffers, count)) : nullptr;
    return allocator && planned ? make<MemoryManager>(allocator, planned) : nullptr;
}

int load_method(const Program &program, const char *name, const MethodMeta &meta) {
    MemoryManager *memory = plan_memory(meta);
    if (!memory)
        return 1;
    auto loaded = program.load_method(name, memory);
    if (!loaded.ok())
        return failed("load the method", loaded.error());
    method = make<Method>(std::move(*loaded));
    return method ? 0 : 1;
}

uint8_t *memory_of(uint32_t id) { return values[id].toTensor().mutable_data_ptr<uint8_t>(); }

bool is_unwritten(const uint8_t *memory, size_t size) {
    return std::all_of(memory, memory + size, [](uint8_t byte) { return byte == UNWRITTEN; });
}

// The plan's own places for the inputs or outputs. Null if one has none, or is a constant or state.
void *const *planned_buffers(crossproof::Flat ids) {
    void **buffers = array_of<void *>(ids.size());
    for (uint32_t i = 0; buffers && i < ids.size(); i++) {
        uint8_t *memory = memory_of(ids.word(i));
        if (!memory || !is_unwritten(memory, values[ids.word(i)].toTensor().nbytes()))
            return nullptr;
        buffers[i] = memory;
    }
    return buffers;
}

void supply_buffers() {
    // An output is one of the method's values, and so shows where the rest are.
    values = &method->get_output(0) - plan.outputs().word(0);
    if (plan.is_straight() && !plan.works_in_place())
        crossproof_supply_buffers(planned_buffers(plan.inputs()), planned_buffers(plan.outputs()));
}

void trace(uint32_t id) {
    if (!values[id].isTensor())
        return;
    const Tensor &tensor = values[id].toTensor();
    crossproof_tensor_type type = {dtype_of(tensor.scalar_type()), uint32_t(tensor.dim()), {}};
    if (!type.dtype || type.rank > CROSSPROOF_MAX_RANK || !tensor.const_data_ptr())
        return;
    for (uint32_t axis = 0; axis < type.rank; axis++) // As it lies in memory.
        type.shape[axis] = tensor.size(tensor.dim_order()[axis]);
    crossproof_trace(id, &type, tensor.const_data_ptr());
}

uint32_t layer;

int trace_results() {
    if (const crossproof::Flat arguments = plan.arguments(layer); arguments.size()) {
        const uint32_t returned = arguments.word(arguments.size() - 1);
        trace(returned);
        for (uint32_t i = 0; i < plan.items(returned).size(); i++)
            trace(plan.items(returned).word(i));
    }
    return 0;
}

Error execute() {
    if (!plan.is_straight())
        return method->execute();
    for (layer = 0; layer < plan.layer_count(); layer++) {
        crossproof_layer = layer;
        if (const Error error = method->step(); error != Error::Ok)
            return error;
        if (crossproof_tracing)
            crossproof_uncounted(trace_results);
    }
    crossproof_layer = CROSSPROOF_NO_LAYER;
    return plan.layer_count() ? method->reset_execution() : Error::Ok;
}

Error set_input(size_t index, void *data) {
    if (plan.is_straight() && data == memory_of(plan.inputs().word(index)))
        return Error::Ok;
    const auto info = method->method_meta().input_tensor_meta(index);
    TensorImpl::SizesType sizes[CROSSPROOF_MAX_RANK];
    TensorImpl::DimOrderType order[CROSSPROOF_MAX_RANK];
    std::copy(info->sizes().begin(), info->sizes().end(), sizes);
    std::copy(info->dim_order().begin(), info->dim_order().end(), order);
    TensorImpl tensor(info->scalar_type(), info->sizes().size(), sizes, data, order);
    return method->set_input(Tensor(&tensor), index);
}

// The harness's buffer is full of wrong values, which a kernel that skips an element must leave.
Error prepare_output(size_t index, void *data) {
    const size_t size = crossproof_tensor_size(&output_types[index]);
    auto *planned = method->get_output(index).toTensor().mutable_data_ptr<uint8_t>();
    if (!planned)
        return size ? method->set_output_data_ptr(data, size, index) : Error::Ok;
    // Unless loading has put a constant or a buffer's first state there.
    if (planned != data && is_unwritten(planned, size))
        std::memcpy(planned, data, size);
    return Error::Ok;
}

int copy_output(size_t index, void *data) {
    const Tensor &tensor = method->get_output(index).toTensor();
    const crossproof_tensor_type &type = output_types[index];
    if (!std::equal(type.shape, type.shape + type.rank, tensor.sizes().begin(), tensor.sizes().end(),
                    [](int64_t bound, int64_t size) { return bound == size; }))
        return crossproof_fail("output %lu came out smaller than its bound, and a shape that "
                               "depends on the data cannot be compared. Pad it in the model",
                               static_cast<unsigned long>(index));
    if (tensor.nbytes() && tensor.const_data_ptr() != data)
        std::memmove(data, tensor.const_data_ptr(), tensor.nbytes());
    return 0;
}

} // namespace

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    if (!request->model)
        return crossproof_fail("this runner needs a model: give --model_path=FILE.pte");
    runtime_init();
    use_one_thread();
    auto *loader = make<ModelLoader>(request->model, request->model_size);
    if (!loader)
        return 1;
    auto loaded = Program::load(loader, Program::Verification::InternalConsistency);
    if (!loaded.ok())
        return failed("read the model, which is damaged or too new", loaded.error());
    const Program *program = make<Program>(std::move(*loaded));
    if (!program)
        return 1;

    const auto first = program->get_method_name(0);
    const char *name = request->method ? request->method : first.ok() ? *first : "forward";
    const auto meta = program->method_meta(name);
    if (!meta.ok())
        return crossproof_fail("the model has no method '%s'", name);
    if (!meta->num_outputs())
        return crossproof_fail("the method '%s' has no output", name);
    plan = crossproof::Plan(request->model, name);
    if (describe(*meta, signature) || require_backends(*meta) | require_kernels() ||
        load_method(*program, name, *meta))
        return 1;
    supply_buffers();
    return 0;
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    // Outputs first, since the plan may give an input the same memory.
    for (size_t i = 0; i < method->outputs_size(); i++)
        if (const Error error = prepare_output(i, outputs[i]); error != Error::Ok)
            return failed("take an output's buffer", error);
    for (size_t i = 0; i < method->inputs_size(); i++)
        if (const Error error = set_input(i, inputs[i]); error != Error::Ok)
            return failed("take an input", error);
    if (const Error error = execute(); error != Error::Ok)
        return failed("run the method", error);
    int problems = 0;
    for (size_t i = 0; i < method->outputs_size(); i++)
        problems |= copy_output(i, outputs[i]);
    return problems;
}
