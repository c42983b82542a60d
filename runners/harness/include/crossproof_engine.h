/* How an inference engine plugs into the crossproof harness.
 *
 * An engine defines crossproof_engine_open and crossproof_engine_run. The harness parses the
 * command line, owns the input and output buffers, and reports the results.
 */
#ifndef CROSSPROOF_ENGINE_H
#define CROSSPROOF_ENGINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CROSSPROOF_MAX_RANK 8

/* The numbers are those of ONNX's TensorProto.DataType. */
enum {
    CROSSPROOF_FLOAT32 = 1,
    CROSSPROOF_UINT8 = 2,
    CROSSPROOF_INT8 = 3,
    CROSSPROOF_UINT16 = 4,
    CROSSPROOF_INT16 = 5,
    CROSSPROOF_INT32 = 6,
    CROSSPROOF_INT64 = 7,
    CROSSPROOF_BOOL = 9,
    CROSSPROOF_FLOAT16 = 10,
    CROSSPROOF_FLOAT64 = 11,
    CROSSPROOF_UINT32 = 12,
    CROSSPROOF_UINT64 = 13,
    CROSSPROOF_BFLOAT16 = 16
};

/* A dense row-major tensor's type. A scalar has rank 0. */
typedef struct {
    uint32_t dtype;
    uint32_t rank;
    uint32_t shape[CROSSPROOF_MAX_RANK];
} crossproof_tensor_type;

typedef struct {
    const void *model; /* The bytes of --model_path, 16-byte aligned, or NULL. Never freed. */
    size_t model_size;
    const char *method; /* --method, or NULL for the first one. */
} crossproof_request;

/* The arrays belong to the engine, and must outlive the run. */
typedef struct {
    size_t input_count;
    const crossproof_tensor_type *inputs;
    size_t output_count;
    const crossproof_tensor_type *outputs;
} crossproof_signature;

/* ---- Defined by the engine. Both return 0, or the value of crossproof_fail. ---- */

/* Loads a method and describes it. Called once. */
int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature);

/* Runs one inference, and is called several times. Each buffer has the size that the signature
 * gave, and is 16-byte aligned unless the model's `alignment` says otherwise.
 * The engine writes every output element: the buffers arrive full of wrong values. */
int crossproof_engine_run(void *const *inputs, void *const *outputs);

/* ---- Defined by the harness, for the engine to call. ---- */

/* Prints why the engine cannot go on, as printf would, and returns a non-zero value. */
int crossproof_fail(const char *format, ...)
#ifdef __GNUC__
    __attribute__((format(printf, 1, 2)))
#endif
    ;

/* Working memory for an engine with no heap: 16-byte aligned, not zeroed, never freed, and
 * counted as RAM. Returns NULL after printing how much was needed and how much was left. */
void *crossproof_arena(size_t size);

/* Optional: of the `size` bytes at `arena`, only `used` are needed, so only those count as RAM.
 * `arena` is a static array, or came from crossproof_arena. Of several calls, the most counts. */
void crossproof_arena_used(const void *arena, size_t size, size_t used);

/* Optional, from crossproof_engine_open: the inputs and outputs are at these addresses in the
 * engine's own memory, so they take no further RAM, and have no guards. The arrays must outlive
 * the run. An input's bytes are the engine's to reuse, and an output's need last only until the
 * next call's inputs arrive. */
void crossproof_supply_buffers(void *const *inputs, void *const *outputs);

/* The bytes in a tensor, or SIZE_MAX if its type is unknown or its size overflows. */
size_t crossproof_tensor_size(const crossproof_tensor_type *type);

/* Optional: the engine assigns the index of each layer to crossproof_layer as it starts. Faults then
 * name the layer, and each layer's instructions are counted. As with errno, keep no pointer to it. */
#define CROSSPROOF_NO_LAYER UINT32_MAX
volatile uint32_t *crossproof_layer_slot(void);
#define crossproof_layer (*crossproof_layer_slot())

/* Optional: while crossproof_tracing is non-zero (--trace), the engine hands over each
 * intermediate tensor once it is computed, so that every layer is compared too.
 * `tensor` is a number of the engine's choosing, the same on every target. */
extern int crossproof_tracing;
void crossproof_trace(uint32_t tensor, const crossproof_tensor_type *type, const void *data);

/* Optional: calls `chore`, which may use 1 KiB of stack, and leaves it out of the metrics. */
int crossproof_uncounted(int (*chore)(void));

#ifdef __cplusplus
}
#endif

#endif
