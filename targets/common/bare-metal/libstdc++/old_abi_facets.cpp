// A locale holds these facets for both of std::string's ABIs, so GCC compiles them twice.
#define _GLIBCXX_USE_CXX11_ABI 0
#include <collate_members.cc>
#include <messages_members.cc>
#include <monetary_members.cc>
#include <numeric_members.cc>
