// Each scenario's result is compared with the host's.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "scenario.h"

struct Shape {
    virtual ~Shape() = default;
    virtual int sides() const = 0;
};

struct Square : Shape {
    int sides() const override { return 4; }
};

static std::vector<int> made_first{3, 1, 2};
static std::vector<int> made_second = made_first;

SCENARIO(runs_constructors_in_order) {
    static std::vector<int> local(made_second.rbegin(), made_second.rend());
    result = 10 * local.at(0) + local.size();
}

SCENARIO(has_the_header_only_library) {
    std::vector<float> values(100);
    std::iota(values.rbegin(), values.rend(), 0.5f);
    values.push_back(7);
    std::stable_sort(values.begin(), values.end());
    std::unique_ptr<Shape> shape = std::make_unique<Square>();
    std::function<int(int)> scale = [&](int x) { return x * shape->sides(); };
    std::optional<std::string_view> name = "crossproof";
    std::variant<int, float> either = std::floor(values[20]);
    std::array<int, 2> parts{scale(name->substr(5).size()), int(std::get<float>(either))};
    result = parts[0] * 100 + parts[1] + *std::make_shared<int>(10000);
}

SCENARIO(aligns_what_new_returns) {
    struct alignas(128) Line { char bytes[128]; };
    auto lines = std::make_unique<Line[]>(3);
    Line *volatile first = lines.get();
    result = 1 + reinterpret_cast<uintptr_t>(first) % 128;
}

SCENARIO(has_strings) {
    static const std::string prefix = "a name too long to be kept inside the object/";
    std::string name = prefix + std::to_string(-1234) + "/weights";
    name.replace(name.find("long"), 4, "very long").insert(0, 3, 'x').erase(5, 2);
    for (char each : name)
        result = (31u * result + each) % 1000003;
}

// Every step's contents go into the result, walked both ways.
SCENARIO(has_ordered_containers) {
    std::map<int, int> map;
    uint32_t random = 1, hash = 0;
    for (int i = 0; i < 4000; i++) {
        random = random * 1664525 + 1013904223;
        if (random >> 8 & 1 && i < 3000)
            map[random >> 25] = i;
        else
            map.erase(random >> 25);
        for (auto [key, value] : map)
            hash = 31 * hash + key + value;
        for (auto each = map.rbegin(); each != map.rend(); ++each)
            hash = 31 * hash + each->first;
    }

    // Ascending keys would make a list of a tree that is not kept balanced.
    int comparisons = 0;
    auto less = [&](int a, int b) { return comparisons++, a < b; };
    std::multiset<int, decltype(less)> set(less);
    for (int i = 0; i < 4096; i++)
        set.insert(i / 2);
    auto copy = set;
    for (int i = 0; i < 2000; i++)
        copy.erase(i);
    comparisons = 0;
    hash += *set.find(2047) + *copy.find(2047) + copy.size();
    result = comparisons < 60 ? hash : ON_TARGET;
}

SCENARIO(has_lists_and_hash_tables) {
    std::unordered_map<std::string, std::list<int>> table;
    for (int i = 0; i < 200; i++)
        table[std::to_string(i % 37)].push_front(i);
    table["5"].sort();
    result = table.size() * 1000 + table["5"].back();
}

// A wait for the clock must end.
SCENARIO(has_a_clock) {
    using namespace std::chrono;
    const auto start = steady_clock::now();
    const clock_t used = clock();
    while (steady_clock::now() - start < 30ms || clock() == used) {}
    result = 1;
    if (ON_TARGET)
        printf("it is %ld\n", long(duration_cast<milliseconds>(start.time_since_epoch()).count()));
}

SCENARIO(new_fails) { result = std::vector<char>(ON_TARGET ? 1 << 29 : 1).at(result); }
SCENARIO(throws) { result = made_first.at(ON_TARGET ? 3 : 0); }
