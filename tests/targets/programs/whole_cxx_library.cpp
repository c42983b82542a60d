// What only libstdc++ itself has. Each scenario's result is compared with the host's.
#include <charconv>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "scenario.h"

static int32_t hash_of(const std::string &text) {
    int32_t hash = 0;
    for (char each : text)
        hash = (31 * hash + each) % 1000003;
    return hash;
}

SCENARIO(formats_and_parses) {
    std::ostringstream text;
    text << std::setprecision(4) << 3.14159 << ' ' << std::hex << 255 << std::setw(6) << true;
    int whole;
    double real;
    std::istringstream("12 2.5") >> whole >> real;
    char shortest[32];
    result = hash_of(text.str() + std::string(shortest, std::to_chars(shortest, shortest + 32, 0.1).ptr));
    result = result + whole * real;
    std::cout << "printed " << 1.5 << std::endl;
}

SCENARIO(has_file_streams) {
    std::ofstream("kept.txt") << 42;
    int kept = 0;
    std::ifstream("kept.txt") >> kept;
    result = kept;
}

struct Counted {
    virtual ~Counted() { result = result + 1; }
};
struct Derived : Counted {
    int seven = 7;
};

SCENARIO(unwinds_and_casts) {
    result = 0;
    try {
        Derived derived;
        Counted *volatile base = &derived;
        result = std::vector<int>(1).at(dynamic_cast<Derived *>(base)->seven);
    } catch (const std::out_of_range &) {
        result = result + 10;
    }
}

SCENARIO(catches_nothing) {
    if (ON_TARGET)
        throw std::runtime_error("my own reason");
    result = 1;
}
