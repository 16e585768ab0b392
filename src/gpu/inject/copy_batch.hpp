// Many small copies between the host and the device, done by one kernel. A driver call for each
// would cost a small case more than its kernel does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "gpu/instrument/channel.hpp"

namespace tilefuzz::gpu {

// What one block of the kernel copies: bytes [first, end) of two 16-aligned addresses.
struct alignas(16) CopySegment {
  std::uint64_t to = 0;
  std::uint64_t from = 0;
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

// The kernel `copy_segments(const CopySegment*)`, for one block of kCopyThreads per segment.
extern const char* const kCopyKernelPtx;
constexpr std::uint32_t kCopyThreads = 256;

class CopyBatch {
 public:
  enum class Direction : std::uint8_t { ToDevice, ToHost };

  struct Segments {
    std::uint64_t address = 0;  // on the device
    std::uint32_t count = 0;
  };

  // A copy of this size fits into an empty batch.
  static constexpr std::size_t kLargestCopyBytes = std::size_t{4} << 20;

  CopyBatch(Direction direction, ChannelMemory& memory);

  // Adds a copy at a device address, and returns the host's side of it. Nothing if it does not fit.
  std::optional<std::span<std::byte>> add(std::uint64_t address, std::size_t size_bytes);
  // The segments added since the last call, for the kernel.
  Segments take_segments();
  // To be called once the kernel has finished with all of them.
  void clear();

 private:
  Direction direction_;
  ChannelMemory::Mapped staging_;
  ChannelMemory::Mapped segments_;
  std::size_t staged_bytes_ = 0;
  std::uint32_t segment_count_ = 0;
  std::uint32_t segments_taken_ = 0;
};

}  // namespace tilefuzz::gpu
