/* What firmware does to its core, on each of ours. On the host, all of it does nothing. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#if defined(__thumb__)
#define ASM(text, ...) __asm__ volatile(".syntax unified\n" text __VA_ARGS__)
#define ON_EACH(thumb, riscv, xtensa) thumb
#define LOW "l"
#elif defined(__riscv)
#define ASM(text, ...) __asm__ volatile(".option arch, +zicsr\n" text __VA_ARGS__)
#define ON_EACH(thumb, riscv, xtensa) riscv
#define LOW "r"
#elif defined(__XTENSA__)
#define ASM(text, ...) __asm__ volatile(text __VA_ARGS__)
#define ON_EACH(thumb, riscv, xtensa) xtensa
#define LOW "r"
#else
#define ASM(...)
#define ON_EACH(thumb, riscv, xtensa)
#endif

#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define SYST_CVR REGISTER(0xe000e018)
#define VTOR REGISTER(0xe000ed08)

#define WRITE(text, value) ASM(text, ::LOW(value) : "memory")
#define READ(text, into) ASM(text, : "=" LOW(into)::"memory")
#define COUNT_DOWN ON_EACH("subs %0, #1\nbne 1b", "addi %0, %0, -1\nbnez %0, 1b", \
                           "addi %0, %0, -1\nbnez %0, 1b")

/* Two instructions a turn. */
static inline void spin(uint32_t turns) { ASM("1:" COUNT_DOWN, : "+" LOW(turns)::"cc"); }
