/* All that a kernel of the `pte` interpreter needs. docs/reference/pte.md has an example.
 *
 * Arguments are numbered as in the operator's schema, leaving out the `out` tensors, which are
 * the results. A function here that is asked for something that the file does not hold refuses
 * the model, and does not return.
 */
#ifndef PTE_KERNEL_H
#define PTE_KERNEL_H

#include "crossproof_engine.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define PTE_NORETURN __attribute__((noreturn))
#else
#define PTE_NORETURN
#endif

#define PTE_MAX_RANK CROSSPROOF_MAX_RANK

/* Every tensor that this header hands out is dense, row-major and aligned to its element. */
typedef struct {
    void *data;
    uint32_t dtype; /* CROSSPROOF_FLOAT32 and so on. */
    int32_t rank;
    int32_t count; /* Of elements. */
    int32_t shape[PTE_MAX_RANK];
    int32_t stride[PTE_MAX_RANK]; /* In elements. */
} pte_tensor;

typedef struct pte_call pte_call;
typedef void pte_kernel(pte_call *call);

int pte_argument_count(const pte_call *call);
int pte_is_none(pte_call *call, int argument);

pte_tensor pte_input(pte_call *call, int argument);
pte_tensor pte_float_input(pte_call *call, int argument); /* Refuses all but float32. */

/* A list of tensors. */
int pte_list_length(pte_call *call, int argument);
int pte_list_item_is_none(pte_call *call, int argument, int item);
pte_tensor pte_list_item(pte_call *call, int argument, int item);

int pte_bool(pte_call *call, int argument);
int64_t pte_int(pte_call *call, int argument);
float pte_float(pte_call *call, int argument); /* Any scalar, rounded to float. */
double pte_double(pte_call *call, int argument);
const char *pte_string(pte_call *call, int argument);

/* Copies a list of integers, and returns its length. */
int pte_ints(pte_call *call, int argument, int32_t *items, int capacity);

/* The file fixes each result's dtype, shape and place. The kernel writes every element. */
int pte_result_count(const pte_call *call);
pte_tensor pte_result(pte_call *call, int result);
pte_tensor pte_float_result(pte_call *call, int result); /* Refuses all but float32. */

void pte_require_dtype(const pte_tensor *tensor, uint32_t dtype);
void pte_require_shape(const pte_tensor *tensor, int32_t rank, const int32_t *shape);

/* Ends the run as an error, with the reason, the layer and its operator. */
void pte_refuse(const char *reason) PTE_NORETURN;
#define pte_require(condition, reason) ((condition) ? (void)0 : pte_refuse(reason))

#ifdef __cplusplus
}
#endif

#endif
