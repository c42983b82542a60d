// What the header-only parts of libstdc++ call. With no exceptions, a throw is a fault.
#include <cstdlib>
#include <new>

extern "C" {
#include "stopping.h"
}

namespace {

// A failed malloc has said so already, and left the size for the report.
void *or_fault(void *memory, uintptr_t return_address) {
    if (!memory)
        crossproof_raise_at_call("out-of-heap", return_address);
    return memory;
}

void *allocate_aligned(std::size_t size, std::align_val_t alignment) {
    return aligned_alloc(static_cast<std::size_t>(alignment), size);
}

NORETURN void stop(const char *what, const char *detail, uintptr_t return_address) {
    crossproof_say("crossproof: ");
    crossproof_say(what);
    if (detail) {
        crossproof_say(": ");
        crossproof_say(detail);
    }
    crossproof_say("\n");
    crossproof_raise_at_call("abort", return_address);
}

} // namespace

using std::align_val_t, std::nothrow_t, std::size_t;

WEAK void *operator new(size_t size) { return or_fault(std::malloc(size), RETURN_ADDRESS); }
extern "C" void *crossproof_our_new(size_t) __attribute__((alias("_Znwj"), malloc, alloc_size(1)));
WEAK void *operator new(size_t size, const nothrow_t &) noexcept { return std::malloc(size); }
WEAK void operator delete(void *memory) noexcept { std::free(memory); }

WEAK void *operator new(size_t size, align_val_t alignment) {
    return or_fault(allocate_aligned(size, alignment), RETURN_ADDRESS);
}
WEAK void *operator new(size_t size, align_val_t alignment, const nothrow_t &) noexcept {
    return allocate_aligned(size, alignment);
}
WEAK void operator delete(void *memory, align_val_t) noexcept { std::free(memory); }

// The other forms go through those above, so that a program need replace only those.
WEAK void *operator new[](size_t size) { return operator new(size); }
WEAK void *operator new[](size_t size, align_val_t to) { return operator new(size, to); }
WEAK void *operator new[](size_t size, const nothrow_t &tag) noexcept {
    return operator new(size, tag);
}
WEAK void *operator new[](size_t size, align_val_t to, const nothrow_t &tag) noexcept {
    return operator new(size, to, tag);
}
WEAK void operator delete(void *memory, size_t) noexcept { operator delete(memory); }
WEAK void operator delete[](void *memory) noexcept { operator delete(memory); }
WEAK void operator delete[](void *memory, size_t) noexcept { operator delete[](memory); }
WEAK void operator delete(void *memory, size_t, align_val_t to) noexcept {
    operator delete(memory, to);
}
WEAK void operator delete[](void *memory, align_val_t to) noexcept { operator delete(memory, to); }
WEAK void operator delete[](void *memory, size_t, align_val_t to) noexcept {
    operator delete[](memory, to);
}

extern "C" WEAK void __cxa_pure_virtual() {
    stop("a pure virtual function was called", nullptr, RETURN_ADDRESS);
}

#ifdef __ARM_EABI__
extern "C" int __cxa_atexit(void (*destroy)(void *), void *object, void *library);

extern "C" WEAK int __aeabi_atexit(void *object, void (*destroy)(void *), void *library) {
    return __cxa_atexit(destroy, object, library);
}
#endif

#define THROW(name)                                                                                \
    WEAK void __throw_##name() { stop("std::" #name " was thrown", nullptr, RETURN_ADDRESS); }
#define THROW_WITH_TEXT(name)                                                                      \
    WEAK void __throw_##name(const char *text) {                                                   \
        stop("std::" #name " was thrown", text, RETURN_ADDRESS);                                   \
    }

namespace std {

WEAK extern const nothrow_t nothrow{};

THROW(bad_array_new_length)
THROW(bad_cast)
THROW(bad_function_call)
THROW_WITH_TEXT(domain_error)
THROW_WITH_TEXT(invalid_argument)
THROW_WITH_TEXT(length_error)
THROW_WITH_TEXT(logic_error)
THROW_WITH_TEXT(out_of_range)
THROW_WITH_TEXT(overflow_error)
THROW_WITH_TEXT(range_error)
THROW_WITH_TEXT(runtime_error)
THROW_WITH_TEXT(underflow_error)

WEAK void __throw_bad_alloc() { crossproof_raise_at_call("out-of-heap", RETURN_ADDRESS); }

// The format is shown as it is: filling it in would add printf to the model's size.
WEAK void __throw_out_of_range_fmt(const char *format, ...) {
    stop("std::out_of_range was thrown", format, RETURN_ADDRESS);
}

WEAK void __glibcxx_assert_fail(const char *, int, const char *, const char *condition) noexcept {
    stop("assertion failed", condition, RETURN_ADDRESS);
}

// make_shared without RTTI. Its header compares addresses first, which is enough in one image.
class type_info;
struct _Sp_make_shared_tag {
    static bool _S_eq(const type_info &) noexcept;
};
WEAK bool _Sp_make_shared_tag::_S_eq(const type_info &) noexcept { return false; }

WEAK void terminate() noexcept { stop("std::terminate was called", nullptr, RETURN_ADDRESS); }

} // namespace std
