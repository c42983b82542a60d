#include <cstdint>
#include <vector>

namespace dsp {
struct Base {
    int scale;
};
struct Options : Base {
    enum class Round : uint8_t { Down, Up } round;
    static const int version = 2;
    int method() const;
};
int Options::method() const { return scale; }

int divide(const Options &options, int &value) {
    value = (value + (options.round == Options::Round::Up ? options.scale - 1 : 0)) / options.scale;
    return options.method();
}
int twice(int a) { return 2 * a; }
float twice(float a) { return 2 * a; }
template <int N> int times(int a) { return N * a; }
} // namespace dsp

static std::vector<int> made_at_start{1, 2, 3};
extern "C" int append(int a) {
    made_at_start.push_back(a);
    return static_cast<int>(made_at_start.size());
}
