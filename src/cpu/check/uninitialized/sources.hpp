// The instructions that have made a value which means nothing, mostly by loading uninitialized
// bytes. That is normal, so each is only remembered, and becomes a finding when its value matters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cpu/events/place.hpp"

namespace tilefuzz::cpu {

// The low bit of a source's mark says that the value has been computed with, so it is no padding.
constexpr Mark kComputedBit = 1;
// In a register, the next says that it holds no initialized bits beside the tainted ones, only
// zeros or a sign.
constexpr Mark kWholeValueBit = 2;
constexpr bool is_computed(Mark mark) { return mark > kUnwritten && (mark & kComputedBit) != 0; }
constexpr Mark as_mixed(Mark mark) { return mark & ~kWholeValueBit; }
constexpr Mark as_computed(Mark mark) {
  return mark == kClean ? kClean : as_mixed(mark) | kComputedBit;
}

// The one to blame for a result that has both.
constexpr Mark stronger(Mark one, Mark other) {
  return one == kClean || (!is_computed(one) && is_computed(other)) ? other : one;
}

// The mark that memory keeps of a byte with these tainted bits. Setting one field of a byte of
// bit-fields counts as setting them all.
constexpr Mark mark_of_byte(std::byte bits, Mark mark) {
  return bits == std::byte{0xff} || (bits != std::byte{} && is_computed(mark)) ? as_mixed(mark)
                                                                               : kClean;
}

enum class Use : std::uint8_t { Address, Branch, Output, Update, Print };

class Sources {
 public:
  void clear();

  // The mark of the byte at `offset` in a span that is being read: `mark`, unless it is kUnwritten.
  Mark of_read(const Transfer& transfer, const Span& span, std::size_t offset, Mark mark);
  // The same for a cell of `owner`'s tensor memory.
  Mark of_cell(const Step& step, const Block& owner, TensorAddress cell, Mark mark);
  Mark of_accumulator(const Step& step, const Block& owner, TensorAddress cell, Mark mark);
  Mark of_shuffle(const Step& step, int lane, int absent_lane);
  Mark of_division(const Step& step);
  Mark of_failed_cancel(const Step& step);
  // For a register that is computed with at `stack`, before anything has set it.
  Mark of_register(const WarpState& warp, StackId stack);

  // Lanes of this warp have used a value with this mark, at `stack`.
  void report(Mark mark, Use use, const WarpState& warp, StackId stack, LaneMask lanes) const;

 private:
  struct Source {
    StackId stack = kNoStack;
    Threads threads;
    std::optional<Place> place;  // only for a load
    std::uint32_t size_bytes = 0;
    std::vector<Touch> touches;
    std::string cause;  // for any other
    std::string_view cure;
    std::optional<TensorPicture> tensor_memory;
  };

  // Null if the stack is a source already. `mark` is kClean if there is no room for another.
  Source* add(const WarpState& warp, StackId stack, LaneMask lanes, Mark& mark);
  Source* add(const Step& step, int lane, Mark& mark);

  std::vector<Source> sources_;
  std::unordered_map<StackId, Mark> marks_;
};

}  // namespace tilefuzz::cpu
