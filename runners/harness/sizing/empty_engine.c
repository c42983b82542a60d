/* Linked like a real engine, to find the size of everything that is not one. */
#include "crossproof_engine.h"

#ifdef CROSSPROOF_STANDALONE

int main(void) { return 0; }

#else

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
    (void)request, (void)signature;
    return 0;
}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {
    (void)inputs, (void)outputs;
    return 0;
}

#endif
