#include "cpu/exec/warp.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr int kFewLanes = 4;

template <int kWords>
void blend_words(std::uint32_t* __restrict to, const std::uint32_t* __restrict from,
                 LaneMask lanes) {
  if (std::popcount(lanes) <= kFewLanes) {
    for (const std::size_t lane : EachLane(lanes)) {
      std::memcpy(to + lane * kWords, from + lane * kWords, kWords * sizeof *to);
    }
    return;
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const std::uint32_t keep = (lanes & kLaneBits[lane]) == 0 ? ~0U : 0;
    for (int word = 0; word < kWords; ++word) {
      const int i = lane * kWords + word;
      to[i] = (to[i] & keep) | (from[i] & ~keep);
    }
  }
}

}  // namespace

void blend_row(std::byte* to, const std::byte* from, std::size_t lane_bytes, LaneMask lanes) {
  const auto blend = lane_bytes == 4   ? blend_words<1>
                     : lane_bytes == 8 ? blend_words<2>
                                       : blend_words<4>;
  blend(reinterpret_cast<std::uint32_t*>(to), reinterpret_cast<const std::uint32_t*>(from), lanes);
}

}  // namespace tilefuzz::cpu
