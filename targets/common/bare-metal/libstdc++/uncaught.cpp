// What exceptions need of the platform. Any code that throws or catches brings this in.
#include <cstdint>
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

#include <bits/functexcept.h>

extern "C" {
#include "../stopping.h"
}

// The library's std::__throw_* then replace the weak ones of cxx_runtime.cpp, which only fault.
__attribute__((used)) static void (*const bring_in_throws)() = std::__throw_bad_typeid;

#ifndef __ARM_EABI__ // Whose unwinder finds its tables by their symbols.
extern "C" WEAK const char crossproof_eh_frame[]; // A project's own script may lack it.
extern "C" void __register_frame_info(const void *frames, void *record);

__attribute__((constructor(101))) static void register_frames() {
    static uintptr_t record[8];
    if (crossproof_eh_frame)
        __register_frame_info(crossproof_eh_frame, record);
}
#endif

// With no handler nothing is unwound, so the backtrace leads to the throw.
static void report_and_stop() {
    const std::type_info *type = abi::__cxa_current_exception_type();
    crossproof_say("crossproof: ");
    crossproof_say(type ? "nothing caught an exception" : "std::terminate was called");
    try {
        if (type)
            throw;
    } catch (const std::exception &error) {
        crossproof_say(": ");
        crossproof_say(error.what());
    } catch (...) {
    }
    crossproof_say("\n");
    crossproof_raise_at_call("abort", RETURN_ADDRESS);
}

namespace __cxxabiv1 {
std::terminate_handler __terminate_handler = report_and_stop;
}
