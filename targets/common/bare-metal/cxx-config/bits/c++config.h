// The headers make std::string's code themselves, so that a program with strings needs no library.
#pragma GCC system_header
#include_next <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
