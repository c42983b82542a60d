// A stand-in for TFLite Micro, whose source no registry has: the names that the engine calls, over
// an interpreter of a few lines.
#pragma once
#include <cstddef>
#include <cstdint>

enum TfLiteStatus { kTfLiteOk, kTfLiteError };
// The first has the number of FLOAT32 in a model's file. No other is ever read.
enum TfLiteType {
    kTfLiteFloat32, kTfLiteFloat64, kTfLiteFloat16, kTfLiteInt8, kTfLiteInt16, kTfLiteInt32,
    kTfLiteInt64, kTfLiteUInt8, kTfLiteUInt16, kTfLiteUInt32, kTfLiteUInt64, kTfLiteBool
};
struct TfLiteIntArray { int size; int data[]; };
struct TfLiteEvalTensor { struct { void *data; } data; const TfLiteIntArray *dims; TfLiteType type; };
struct TfLiteNode { const TfLiteIntArray *inputs, *outputs; };
struct TfLiteContext {
#ifdef MINIATURE_LAYOUT // The build defines this privately, as many do TF_LITE_STATIC_MEMORY.
    void *unused;
#endif
    TfLiteEvalTensor *(*GetEvalTensor)(const TfLiteContext *, int);
    TfLiteEvalTensor *tensors;
};
struct TFLMRegistration { TfLiteStatus (*invoke)(TfLiteContext *, TfLiteNode *); };

namespace flatbuffers {

template <class T> const T *follow(const uint32_t *at) {
    return reinterpret_cast<const T *>(reinterpret_cast<const char *>(at) + *at);
}

template <class T> struct Vector {
    uint32_t size() const { return count; }
    auto Get(size_t index) const {
        if constexpr (__is_class(T))
            return follow<T>(&words[index]);
        else
            return T(words[index]);
    }
    uint32_t count, words[];
};

struct Table {
    template <class T> const T *field(int number) const {
        auto *at = reinterpret_cast<const char *>(this);
        auto *layout = reinterpret_cast<const uint16_t *>(at - to_layout);
        const bool is_set = 2 * (number + 2) < layout[0] && layout[number + 2];
        return is_set ? reinterpret_cast<const T *>(at + layout[number + 2]) : nullptr;
    }
    template <class T> T number(int n) const { return field<T>(n) ? *field<T>(n) : T(); }
    template <class T> const T *child(int n) const { return follow<T>(field<uint32_t>(n)); }
    int32_t to_layout;
};

} // namespace flatbuffers

namespace tflite {

using flatbuffers::Table, flatbuffers::Vector;
enum BuiltinOperator : int {};
struct Tensor : Table { bool is_variable() const { return number<bool>(5); } };
struct SubGraph : Table { auto tensors() const { return child<Vector<Tensor>>(0); } };
struct Model : Table { auto subgraphs() const { return child<Vector<SubGraph>>(2); } };
inline auto GetModel(const void *file) { return flatbuffers::follow<Model>((const uint32_t *)file); }

struct MicroOpResolver {
    const TFLMRegistration *FindOp(BuiltinOperator code) const {
        return kernels[code].invoke ? &kernels[code] : nullptr;
    }
    TFLMRegistration kernels[128];
};

struct MicroAllocator {
    static MicroAllocator *Create(uint8_t *arena, size_t size);
    void *take(size_t size);
    uint8_t *arena;
    size_t size, used;
};

struct MicroResourceVariables {
    static MicroResourceVariables *Create(MicroAllocator *, int) { return nullptr; }
};

class MicroInterpreter {
  public:
    MicroInterpreter(const Model *, const MicroOpResolver &, MicroAllocator *, MicroResourceVariables *);
    TfLiteStatus AllocateTensors();
    TfLiteStatus Invoke();
    const Vector<int32_t> &inputs() const { return *graph_->child<Vector<int32_t>>(1); }
    const Vector<int32_t> &outputs() const { return *graph_->child<Vector<int32_t>>(2); }
    size_t arena_used_bytes() const { return allocator_->used; }

  protected:
    const TfLiteContext &context() const { return context_; }

  private:
    TfLiteContext context_;
    const Model *model_;
    const SubGraph *graph_;
    const MicroOpResolver &resolver_;
    MicroAllocator *allocator_;
};

} // namespace tflite
