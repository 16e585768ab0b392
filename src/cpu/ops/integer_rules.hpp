// What the integer families share: wide products, saturation and packed fields.
#pragma once

#include <algorithm>

#include "cpu/ops/lanewise.hpp"

namespace tilefuzz::cpu::ops {

// Twice as wide as T, with the same sign.
template <typename T>
using Wide =
    std::conditional_t<std::is_signed_v<T>,
                       std::conditional_t<sizeof(T) == 2, int32_t,
                                          std::conditional_t<sizeof(T) == 4, int64_t, Int128>>,
                       std::conditional_t<sizeof(T) == 2, uint32_t,
                                          std::conditional_t<sizeof(T) == 4, uint64_t, Uint128>>>;

template <typename T>
Wide<T> mul_wide(T a, T b) {
  return static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b);
}

template <typename T>
T mul_hi(T a, T b) {
  return static_cast<T>(mul_wide(a, b) >> kBits<T>);
}

template <typename T>
T mul_lo(T a, T b) {
  using Wrapping = Stored<std::make_unsigned_t<T>>;
  return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
}

// An integer of up to 32 bits that lies somewhere in a register.
struct Field {
  uint8_t bits;
  bool is_signed;

  int64_t lowest() const { return is_signed ? -(int64_t{1} << (bits - 1)) : 0; }
  int64_t highest() const { return (int64_t{1} << (bits - is_signed)) - 1; }
  int64_t clamp(int64_t value) const { return std::clamp(value, lowest(), highest()); }

  int64_t extract(uint32_t packed, int index) const {
    const int64_t value = truncate(packed >> index * bits);
    return value > highest() ? value - (int64_t{1} << bits) : value;
  }
  uint32_t place(int64_t value, int index) const { return truncate(value) << index * bits; }
  uint32_t truncate(int64_t value) const { return value & ((int64_t{1} << bits) - 1); }
};

inline int32_t saturate_s32(int64_t value) {
  return static_cast<int32_t>(Field{32, true}.clamp(value));
}

}  // namespace tilefuzz::cpu::ops
