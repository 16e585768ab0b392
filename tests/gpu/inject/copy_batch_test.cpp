#include "gpu/inject/copy_batch.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "host_memory.hpp"

namespace tilefuzz::gpu {
namespace {

// Does what the kernel does, and holds each segment to what the kernel needs.
void run_segments(CopyBatch& batch) {
  const CopyBatch::Segments taken = batch.take_segments();
  const auto* segments = reinterpret_cast<const CopySegment*>(taken.address);
  for (const CopySegment& segment : std::span(segments, taken.count)) {
    EXPECT_EQ((segment.to | segment.from) % 16, 0);
    EXPECT_LE(segment.end, kCopyThreads * 16);
    std::memcpy(HostMemory::at(segment.to + segment.first),
                HostMemory::at(segment.from + segment.first), segment.end - segment.first);
  }
}

TEST(CopyBatch, MovesExactlyTheBytesOfEachCopyBothWays) {
  constexpr std::size_t kDeviceBytes = 16384;
  HostMemory memory;
  CopyBatch up(CopyBatch::Direction::ToDevice, memory);
  CopyBatch down(CopyBatch::Direction::ToHost, memory);
  for (const std::size_t offset : {0, 1, 15, 16}) {
    for (const std::size_t size : {1, 16, 4081, 4096, 4097, 10000}) {
      const std::uint64_t device = memory.allocate(kDeviceBytes);
      std::vector<std::byte> bytes(size);
      for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i % 251 + 1);
      std::ranges::copy(bytes, up.add(device + offset, size)->begin());
      run_segments(up);
      const std::span<std::byte> fetched = *down.add(device + offset, size);
      run_segments(down);

      const std::span all(HostMemory::at(device), kDeviceBytes);
      EXPECT_TRUE(std::ranges::equal(all.subspan(offset, size), bytes));
      EXPECT_EQ(std::ranges::count(all, std::byte{0}), kDeviceBytes - size);
      EXPECT_TRUE(std::ranges::equal(fetched, bytes));
    }
  }
}

TEST(CopyBatch, RefusesWhatDoesNotFitUntilItIsCleared) {
  HostMemory memory;
  CopyBatch batch(CopyBatch::Direction::ToDevice, memory);
  EXPECT_TRUE(batch.add(15, CopyBatch::kLargestCopyBytes));
  EXPECT_FALSE(batch.add(0, 1));
  batch.clear();
  std::uint32_t accepted = 0;
  while (batch.add(0, 1)) ++accepted;
  EXPECT_GT(accepted, 1000);
  EXPECT_EQ(batch.take_segments().count, accepted);
  EXPECT_EQ(batch.take_segments().count, 0);
}

}  // namespace
}  // namespace tilefuzz::gpu
