// The comparison operators of PTX, each as the set of orderings for which it holds.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/ops/form.hpp"

namespace tilefuzz::cpu::ops {

class Relation {
 public:
  Relation() = default;

  explicit Relation(Form& form) {
    // A word's place in this list, plus one, is its set of orderings.
    auto index = form.take_one_of({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                   "leu", "gtu", "neu", "geu"});
    if (!index) index = form.take_one_of({"lo", "", "ls", "hi", "", "hs"});
    orderings_ = required(index, "tilefuzz does not know its comparison") + 1;
  }

  template <typename T>
  bool holds(T a, T b) const {
    std::uint32_t ordering = std::is_integral_v<T> || a > b ? kGreater : kUnordered;
    ordering = a == b ? kEqual : ordering;
    ordering = a < b ? kLess : ordering;
    return (ordering & orderings_) != 0;
  }

 private:
  static constexpr std::uint32_t kLess = 1;
  static constexpr std::uint32_t kEqual = 2;
  static constexpr std::uint32_t kGreater = 4;
  static constexpr std::uint32_t kUnordered = 8;

  std::uint32_t orderings_ = 0;
};

}  // namespace tilefuzz::cpu::ops
