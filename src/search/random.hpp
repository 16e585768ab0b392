// Random numbers that are the same on every machine, so that a stored seed replays anywhere. The
// standard distributions do not promise that. Stored cases depend on this exact sequence.
#pragma once

#include <cstdint>

namespace tilefuzz::search {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t word = state_ += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  // From 0 to `highest`, both included.
  std::uint64_t up_to(std::uint64_t highest) {
    return highest == UINT64_MAX ? next() : next() % (highest + 1);
  }

  // From 0 to just below 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class List>
  const auto& pick(const List& list) {
    return list[up_to(list.size() - 1)];
  }

 private:
  std::uint64_t state_;
};

// A seed for one purpose, unrelated to the seeds for other purposes.
inline std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t purpose) {
  return Random(Random(seed).next() ^ purpose).next();
}

}  // namespace tilefuzz::search
