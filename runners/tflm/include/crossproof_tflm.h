// Between the engine for TFLite Micro and the code that is generated for each model.
#ifndef CROSSPROOF_TFLM_H
#define CROSSPROOF_TFLM_H
#pragma GCC system_header // TFLite Micro's headers need not meet our warnings.

#if !__has_include("tensorflow/lite/micro/micro_interpreter.h")
#error "TFLite Micro's headers are not on the include path. Under include_dirs, give the folder above tensorflow/"
#endif

#include "crossproof_engine.h"
#include "tensorflow/lite/micro/micro_interpreter.h"

namespace crossproof {

// ---- Generated. ----

extern const size_t arena_size;
extern const int variable_count;
// Null after naming each operator that this TFLite Micro lacks.
const tflite::MicroOpResolver *add_operators();

// ---- For the generated code. ----

using Invoke = TfLiteStatus (*)(TfLiteContext *, TfLiteNode *);
TfLiteStatus run_layer(Invoke invoke, TfLiteContext *context, TfLiteNode *node);

// `add` calls one of the resolver's methods. This is for a release that has no such method.
template <class Resolver, class Add> TfLiteStatus try_to(Resolver &, Add, long) {
    return kTfLiteError;
}

template <class Resolver, class Add>
auto try_to(Resolver &resolver, Add add, int) -> decltype(add(resolver)) {
    return add(resolver);
}

// Sends an operator's calls by way of the engine. A profiler would not do: a release build drops
// its events.
template <int number>
int watch(const TFLMRegistration *registration, const char *name, bool is_custom) {
    static Invoke invoke;
    if (!registration || !registration->invoke)
        return crossproof_fail("this TFLite Micro has no kernel for %s%s", name,
                               is_custom ? ". Name yours in the model's options, under `kernels`" : "");
    invoke = registration->invoke;
    const_cast<TFLMRegistration *>(registration)->invoke = [](auto *context, auto *node) {
        return run_layer(invoke, context, node);
    };
    return 0;
}

} // namespace crossproof

#define CROSSPROOF_ADD(resolver, call)                                                             \
    crossproof::try_to(resolver, [&](auto &to) -> decltype(to.call) { return to.call; }, 0)

#endif
