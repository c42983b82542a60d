/* How library code says what went wrong, and stops. It is the same on every board. */
#ifndef CROSSPROOF_STOPPING_H
#define CROSSPROOF_STOPPING_H

#include <stddef.h>
#include <stdint.h>

#define NORETURN __attribute__((noreturn))
#define WEAK __attribute__((weak)) /* A program may bring its own. */
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* Standard error without printf, which would otherwise be in every image. */
void crossproof_say(const char *text);
void crossproof_say_number(size_t number);

NORETURN void crossproof_raise_at_call(const char *cause, uintptr_t return_address);

#endif
