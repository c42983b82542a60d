// A method's instructions and operators, read from the .pte file: the runtime keeps its own reading
// private. Only for a program that the runtime has verified.
#ifndef CROSSPROOF_EXECUTORCH_PLAN_H
#define CROSSPROOF_EXECUTORCH_PLAN_H

#include <cstdint>
#include <cstring>

#include "../pte/schema.h"

namespace crossproof {

// A flatbuffer's table or vector. An absent one has only absent fields, and no items.
class Flat {
  public:
    explicit Flat(const uint8_t *at = nullptr) : at_(at) {}

    static Flat root(const void *file) { return follow(static_cast<const uint8_t *>(file)); }

    Flat child(unsigned number) const { return follow(field(number)); }
    uint8_t byte(unsigned number) const { return field(number) ? *field(number) : 0; }

    const char *text(unsigned number) const {
        const Flat string = child(number);
        return string.at_ ? reinterpret_cast<const char *>(string.at_ + 4) : "";
    }

    uint32_t size() const { return at_ ? read<uint32_t>(at_) : 0; }
    Flat operator[](uint32_t index) const { return follow(at_ + 4 + 4 * index); }
    uint32_t word(uint32_t index) const { return read<uint32_t>(at_ + 4 + 4 * index); }

  private:
    template <class T> static T read(const uint8_t *at) {
        T value;
        std::memcpy(&value, __builtin_assume_aligned(at, sizeof value), sizeof value);
        return value;
    }

    static Flat follow(const uint8_t *at) { return Flat(at ? at + read<uint32_t>(at) : nullptr); }

    const uint8_t *field(unsigned number) const {
        if (!at_)
            return nullptr;
        const uint8_t *layout = at_ - read<int32_t>(at_);
        const unsigned slot = 4 + 2 * number;
        const uint16_t offset = slot < read<uint16_t>(layout) ? read<uint16_t>(layout + slot) : 0;
        return offset ? at_ + offset : nullptr;
    }

    const uint8_t *at_;
};

class Plan {
  public:
    Plan() = default;

    Plan(const void *file, const char *name) {
        const Flat methods = Flat::root(file).child(PROGRAM_METHODS);
        for (uint32_t i = 0; i < methods.size(); i++)
            if (std::strcmp(methods[i].text(METHOD_NAME), name) == 0)
                method_ = methods[i];
        const Flat chains = method_.child(METHOD_CHAINS);
        is_straight_ = chains.size() == 1;
        instructions_ = is_straight_ ? chains[0].child(CHAIN_INSTRUCTIONS) : Flat();
        for (uint32_t layer = 0; layer < layer_count(); layer++) {
            const Flat ids = arguments(layer);
            is_straight_ &= instructions_[layer].byte(UNION_TAG) != INSTRUCTION_JUMP;
            works_in_place_ |= ids.size() && ids.word(0) == ids.word(ids.size() - 1);
        }
    }

    // Whether each instruction runs once, in order.
    bool is_straight() const { return is_straight_; }
    // Whether a kernel returns its first argument, as when it updates a buffer.
    bool works_in_place() const { return works_in_place_; }
    uint32_t layer_count() const { return instructions_.size(); }
    Flat operators() const { return method_.child(METHOD_OPERATORS); }
    Flat inputs() const { return method_.child(METHOD_INPUTS); }
    Flat outputs() const { return method_.child(METHOD_OUTPUTS); }

    // A kernel's values, of which the last is what it returns. Any other instruction has none.
    Flat arguments(uint32_t layer) const {
        const Flat instruction = instructions_[layer];
        const bool is_kernel = instruction.byte(UNION_TAG) == INSTRUCTION_KERNEL;
        return is_kernel ? instruction.child(UNION_BODY).child(CALL_ARGUMENTS) : Flat();
    }

    // The tensors in a value that is a list of them.
    Flat items(uint32_t id) const {
        const Flat value = method_.child(METHOD_VALUES)[id];
        const bool is_list = value.byte(UNION_TAG) == VALUE_TENSOR_LIST;
        return is_list ? value.child(UNION_BODY).child(ONLY_FIELD) : Flat();
    }

  private:
    Flat method_, instructions_;
    bool is_straight_ = false, works_in_place_ = false;
};

} // namespace crossproof

#endif
