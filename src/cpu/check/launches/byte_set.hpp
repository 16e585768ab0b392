// Some of the bytes of one page. Most such sets are one run, which needs no bit for each byte.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "cpu/memory/pages.hpp"

namespace tilefuzz::cpu::launches {

class ByteSet {
 public:
  ByteSet() = default;
  ByteSet(std::size_t begin, std::size_t end) : begin_(begin), end_(end) {}

  // Only for a set that has not been copied, since copies share their bits.
  template <typename Size>
  [[gnu::always_inline]] void add_run(std::size_t offset, Size size_bytes) {
    if (bits_ == nullptr) {
      if (empty()) begin_ = end_ = offset;
      if (offset <= end_ && offset + size_bytes >= begin_) {
        begin_ = std::min<std::size_t>(begin_, offset);
        end_ = std::max<std::size_t>(end_, offset + size_bytes);
        return;
      }
      spread();
    }
    PageBits& bits = *bits_;
    for_each_word(offset, size_bytes,
                  [&](std::size_t index, std::uint64_t mask) { bits[index] |= mask; });
  }
  // The same holds for this.
  void add_bits(const PageBits& bits);
  // Gives up the bits if they have come to form one run. Only then does `==` hold for equal sets.
  void compact();

  bool empty() const { return bits_ == nullptr && begin_ == end_; }
  // Its begin and its end.
  std::pair<std::size_t, std::size_t> first_run() const;
  // No byte of it lies here or above.
  std::size_t end() const { return end_; }
  void for_each_run(const std::function<void(std::size_t begin, std::size_t end)>& visit) const;

  ByteSet operator&(const ByteSet& other) const;
  ByteSet operator|(const ByteSet& other) const;
  ByteSet operator-(const ByteSet& other) const;
  bool operator==(const ByteSet& other) const;

  static ByteSet of(const PageBits& bits);

 private:
  void spread();
  PageBits as_bits() const;
  template <typename Combine>
  ByteSet combined(const ByteSet& other, const Combine& combine) const;

  // With bits, these two are 0 and the size of a page.
  std::uint16_t begin_ = 0;
  std::uint16_t end_ = 0;
  std::shared_ptr<PageBits> bits_;
};

}  // namespace tilefuzz::cpu::launches
