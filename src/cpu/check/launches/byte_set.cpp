#include "cpu/check/launches/byte_set.hpp"

#include <bit>
#include <optional>

namespace tilefuzz::cpu::launches {
namespace {

// The first bit from `start` on that has this value, or the size of a page.
std::size_t next_bit(const PageBits& bits, std::size_t start, bool value) {
  while (start < kPageBytes) {
    const std::uint64_t word = bits[start / kBitsPerWord];
    const std::uint64_t wanted = (value ? word : ~word) >> start % kBitsPerWord;
    if (wanted != 0) return start + std::countr_zero(wanted);
    start += kBitsPerWord - start % kBitsPerWord;
  }
  return kPageBytes;
}

std::optional<ByteSet> as_one_run(const PageBits& bits) {
  const std::size_t begin = next_bit(bits, 0, true);
  const std::size_t end = next_bit(bits, begin, false);
  if (next_bit(bits, end, true) != kPageBytes) return std::nullopt;
  return begin == end ? ByteSet() : ByteSet(begin, end);
}

}  // namespace

ByteSet ByteSet::of(const PageBits& bits) {
  if (const std::optional<ByteSet> run = as_one_run(bits)) return *run;
  ByteSet set(0, kPageBytes);
  set.bits_ = std::make_shared<PageBits>(bits);
  return set;
}

void ByteSet::compact() {
  if (bits_ == nullptr) return;
  if (const std::optional<ByteSet> run = as_one_run(*bits_)) *this = *run;
}

void ByteSet::spread() {
  bits_ = std::make_shared<PageBits>(as_bits());
  begin_ = 0;
  end_ = kPageBytes;
}

void ByteSet::add_bits(const PageBits& bits) {
  if (bits_ == nullptr) spread();
  std::ranges::transform(*bits_, bits, bits_->begin(), std::bit_or{});
}

PageBits ByteSet::as_bits() const {
  if (bits_ != nullptr) return *bits_;
  PageBits bits{};
  if (empty()) return bits;
  for_each_word(begin_, std::size_t{end_} - begin_,
                [&](std::size_t index, std::uint64_t mask) { bits[index] = mask; });
  return bits;
}

std::pair<std::size_t, std::size_t> ByteSet::first_run() const {
  if (bits_ == nullptr) return {begin_, end_};
  const std::size_t begin = next_bit(*bits_, 0, true);
  return {begin, next_bit(*bits_, begin, false)};
}

void ByteSet::for_each_run(const std::function<void(std::size_t, std::size_t)>& visit) const {
  if (empty()) return;
  if (bits_ == nullptr) return visit(begin_, end_);
  for (std::size_t begin = next_bit(*bits_, 0, true); begin != kPageBytes;) {
    const std::size_t end = next_bit(*bits_, begin, false);
    visit(begin, end);
    begin = next_bit(*bits_, end, true);
  }
}

template <typename Combine>
ByteSet ByteSet::combined(const ByteSet& other, const Combine& combine) const {
  PageBits bits = as_bits();
  std::ranges::transform(bits, other.as_bits(), bits.begin(), combine);
  return of(bits);
}

ByteSet ByteSet::operator&(const ByteSet& other) const {
  const std::size_t begin = std::max(begin_, other.begin_);
  const std::size_t end = std::min(end_, other.end_);
  if (begin >= end) return {};
  if (bits_ == nullptr && other.bits_ == nullptr) return {begin, end};
  return combined(other, std::bit_and{});
}

ByteSet ByteSet::operator|(const ByteSet& other) const {
  if (empty()) return other;
  if (bits_ == nullptr && other.bits_ == nullptr && other.begin_ <= end_ && other.end_ >= begin_)
    return {std::min(begin_, other.begin_), std::max(end_, other.end_)};
  return combined(other, std::bit_or{});
}

ByteSet ByteSet::operator-(const ByteSet& other) const {
  if (other.begin_ >= end_ || other.end_ <= begin_) return *this;
  if (other.bits_ == nullptr && other.begin_ <= begin_ && other.end_ >= end_) return {};
  return combined(other, [](std::uint64_t kept, std::uint64_t removed) { return kept & ~removed; });
}

bool ByteSet::operator==(const ByteSet& other) const {
  if (bits_ != nullptr && other.bits_ != nullptr) return *bits_ == *other.bits_;
  return bits_ == other.bits_ && begin_ == other.begin_ && end_ == other.end_;
}

}  // namespace tilefuzz::cpu::launches
