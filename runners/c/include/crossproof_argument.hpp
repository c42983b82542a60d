// Passes a harness buffer to a C++ function, as whichever pointer or array reference it takes.
// No name in it is one that a sweep is likely to define, such as N or T.
#pragma once

#include <stddef.h>

namespace crossproof {

template <size_t ElementSize> struct argument {
    void *address;

    operator void *() const { return address; }
    operator const void *() const { return address; }

    template <class Pointee> operator Pointee *() const {
        // Bytes may stand for anything, and a struct or a row for several elements.
        static_assert(sizeof(Pointee) == 1 || sizeof(Pointee) % ElementSize == 0,
                      "a parameter's type does not fit the dtype in the model's signature");
        return static_cast<Pointee *>(address);
    }

    template <class Pointee, size_t Length> using array = Pointee[Length];
    template <class Pointee, size_t Length> operator array<Pointee, Length> &() const {
        return *static_cast<array<Pointee, Length> *>(address);
    }
};

} // namespace crossproof
