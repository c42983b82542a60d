/* GoogleTest counts its matchers' references in a std::atomic. A core with no atomic instructions
 * calls these, which are right for one thread. */
#include "../stopping.h"

WEAK unsigned __atomic_fetch_add_4(volatile void *count, unsigned amount, int order) {
    unsigned before = *(volatile unsigned *)count;
    *(volatile unsigned *)count = before + amount;
    return before;
}

WEAK unsigned __atomic_fetch_sub_4(volatile void *count, unsigned amount, int order) {
    return __atomic_fetch_add_4(count, -amount, order);
}
