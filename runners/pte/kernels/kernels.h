/* What the built-in kernels share.
 *
 * They work on views: tensors whose strides need not be dense. A view is made only by the
 * functions here, which check it, so every index within its shape is within its memory.
 */
#ifndef PTE_KERNELS_H
#define PTE_KERNELS_H

#ifdef __linux__
#include <stdio.h>
#endif

#include "../call.h"
#include "../tensor.h"

#define PTE_OPERATOR(name, kernel) pte_kernel kernel;
#include "../operators.h"
#undef PTE_OPERATOR

/* ---- views.c ---- */

/* Visits each index of a view in row-major order. */
#define PTE_EACH(index, view)                                                                      \
    for (int32_t index[PTE_MAX_RANK] = {0}, index##_left = (view)->count; index##_left > 0;        \
         index##_left--, pte_advance(index, view))
void pte_advance(int32_t *index, const pte_tensor *view);
void *pte_at(const pte_tensor *view, const int32_t *index);

/* Resolves a negative axis. */
int pte_axis(int32_t axis, int32_t rank);
int pte_axis_argument(pte_call *call, int argument, int32_t rank);

void pte_narrow(pte_tensor *view, int axis, int32_t start, int32_t length, int32_t step);
void pte_drop_axis(pte_tensor *view, int axis);
void pte_broadcast(pte_tensor *view, const pte_tensor *like);

/* Broadcasts the operands, whose shapes must together make exactly the result's. */
void pte_broadcast_all(pte_tensor *operands, int count, const pte_tensor *result);

/* Splits a view in two: `view` keeps the axes outside the mask, and the returned one those
 * inside it. Point the second's `data` at an element of the first to visit that element's group. */
pte_tensor pte_split_axes(pte_tensor *view, uint32_t mask);

void pte_require_rank(const pte_tensor *tensor, int32_t rank);
void pte_require_same_shape(const pte_tensor *tensor, const pte_tensor *like);

/* Both need equal shapes. pte_copy needs equal dtypes too. */
void pte_copy(const pte_tensor *to, const pte_tensor *from);
void pte_convert(const pte_tensor *to, const pte_tensor *from);

/* ---- elements.c ---- */

#define pte_is_float(view) ((view)->dtype == CROSSPROOF_FLOAT32)

/* Read and write an element at an address, converting as a C cast does. Every integer is
 * computed as int64_t, and wraps when it is stored. */
float pte_get_float(const pte_tensor *view, const void *at);
int64_t pte_get_int(const pte_tensor *view, const void *at);
void pte_set_float(const pte_tensor *view, void *at, float value);
void pte_set_int(const pte_tensor *view, void *at, int64_t value);

typedef union {
    float real;
    int64_t integer;
} pte_scalar;

/* A tensor argument, or a scalar one as a tensor of rank 0 that lives in `storage`. */
pte_tensor pte_operand(pte_call *call, int argument, pte_scalar *storage);
void pte_fill(const pte_tensor *view, pte_call *call, int argument);

/* A `dtype` argument must be None, or agree with the tensor. */
void pte_check_dtype_argument(pte_call *call, int argument, const pte_tensor *tensor);

/* ---- window.c ---- */

/* How a convolution or pool slides along one spatial axis. */
typedef struct {
    int32_t size, stride, padding, dilation;
} pte_window;

/* Reads a list of two values, or of one that stands for both. */
void pte_pair(pte_call *call, int argument, int32_t lowest, int32_t *first, int32_t *second);
int32_t pte_window_positions(const pte_window *window, int32_t length, int ceil_mode);

/* Says that PyTorch gives the result no meaning, so that crossproof leaves such an edge out. Only
 * the host's build is asked. */
#ifdef __linux__
#define pte_undefined_if(condition, what) \
    do { \
        static int was_said; \
        if (!was_said && (was_said = (condition))) \
            fputs("\ncrossproof-undefined: " what "\n", stderr); \
    } while (0)
#else
#define pte_undefined_if(condition, what) ((void)0)
#endif

#endif
