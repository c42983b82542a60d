// Debian 13 pairs Xtensa GCC 13 with libstdc++ 14's headers. One of those specialises two variable
// templates inside a class, which GCC 13 rejects. This points it at equivalents outside the class.
#pragma GCC system_header
#include <bits/c++config.h>

#if __GNUC__ < 14 && _GLIBCXX_RELEASE >= 14 && __cplusplus >= 201103L && \
    !defined(CROSSPROOF_ALLOC_TRAITS_H)
#define CROSSPROOF_ALLOC_TRAITS_H
#include <new>
#include <type_traits>

namespace crossproof_shim {

template <class Allocator, class T, class, class... Arguments>
constexpr bool has_construct = false;
template <class Allocator, class T, class... Arguments>
constexpr bool has_construct<Allocator, T,
                             decltype(void(std::declval<Allocator &>().construct(
                                 std::declval<T *>(), std::declval<Arguments>()...))),
                             Arguments...> = true;

template <class T, class, class... Arguments> constexpr bool has_new = false;
template <class T, class... Arguments>
constexpr bool has_new<T, decltype(void(::new((void *)0) T(std::declval<Arguments>()...))),
                       Arguments...> = true;

} // namespace crossproof_shim

// Each name appears three times: declared, specialised, used. It gets a meaning for each, listed
// here last first. The first two become members that nothing instantiates.
#define __has_construct_impl ::crossproof_shim::has_construct
#pragma push_macro("__has_construct_impl")
#undef __has_construct_impl
#define __has_construct_impl                                                                       \
    unused_2 = ::crossproof_shim::has_construct _Pragma("pop_macro(\"__has_construct_impl\")")
#pragma push_macro("__has_construct_impl")
#undef __has_construct_impl
#define __has_construct_impl unused_1 _Pragma("pop_macro(\"__has_construct_impl\")")

#define __has_new_expr ::crossproof_shim::has_new
#pragma push_macro("__has_new_expr")
#undef __has_new_expr
#define __has_new_expr                                                                             \
    unused_4 = ::crossproof_shim::has_new _Pragma("pop_macro(\"__has_new_expr\")")
#pragma push_macro("__has_new_expr")
#undef __has_new_expr
#define __has_new_expr unused_3 _Pragma("pop_macro(\"__has_new_expr\")")
#endif

#include_next <bits/alloc_traits.h>
