/* A method's numbered values, and the memory behind those that are tensors. */
#ifndef PTE_VALUES_H
#define PTE_VALUES_H

#include "program.h"
#include "pte_kernel.h"

typedef struct {
    uint32_t tag; /* VALUE_INT and so on. */
    fb_table body;
} pte_value;

/* The bytes that pte_place_values needs, a multiple of 16. */
uint64_t pte_measure_values(const pte_method *method);

/* Checks every value, and gives each tensor the place that the file planned for it. */
void pte_place_values(const pte_method *method, uint8_t *memory);

/* This many bytes may be read on either side of any tensor in the plan. */
#define PTE_MARGIN 16
int pte_is_planned(const void *data);

pte_value pte_value_at(uint32_t id);

/* `data` is NULL while the tensor has no memory. */
pte_tensor pte_tensor_at(uint32_t id);
pte_tensor pte_readable(uint32_t id);
pte_tensor pte_writable(uint32_t id);
void pte_mark_written(uint32_t id);

/* Give memory to a tensor that the plan leaves out: the caller's, or another tensor's. */
void pte_lend_memory(uint32_t id, void *data);
void pte_share_memory(uint32_t id, uint32_t owner);

/* Fills memory with what is NaN as float32 and far from zero as any integer. */
void pte_poison(void *data, uint32_t size);

/* Before the first call: a tensor's planned memory, unless that holds state, which the harness
 * would overwrite. */
void *pte_memory_to_supply(uint32_t id);

#endif
