// The kinds of mma that sm_120 adds, and their block scales (PTX ISA 9.7.14.3).
#pragma once

#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {

struct Scaling {
  // For A and then for B: the register of scales, the byte selector and the thread selector.
  static constexpr int kSources = 6;

  std::uint8_t count = 0;  // of the scales along K; 0 for a product without any
  Type type = Type::UE8M0;
};

// Takes .kind and the modifiers that go with it. Marks the factors of a kind that packs them.
Scaling take_kind(Form& form, Product& product);

void bind_scales(Form& form, int first_operand);

void read_scales(const Warp& warp, const Slot* sources, Scaling scaling, Factor& a, Factor& b);

}  // namespace tilefuzz::cpu::ops
