/* The calls of XTOS that crossproof makes. */
#include <stdint.h>

typedef void (*xtos_handler)(void *argument);
int32_t xtos_set_interrupt_handler(uint32_t number, xtos_handler handler, void *argument,
                                   xtos_handler *previous);
int32_t xtos_interrupt_enable(uint32_t number);
int32_t xtos_set_exception_handler(uint32_t cause, xtos_handler handler, xtos_handler *previous);
