#include "gpu/inject/copy_batch.hpp"

#include <algorithm>

namespace tilefuzz::gpu {
namespace {

constexpr std::size_t kLineBytes = 16;
constexpr std::size_t kBlockBytes = kCopyThreads * kLineBytes;
constexpr std::size_t kStagingBytes = CopyBatch::kLargestCopyBytes + kLineBytes;

}  // namespace

// A thread loads one whole line, because each load from the host takes a microsecond. Only the
// stores of a copy's first and last line go byte by byte.
const char* const kCopyKernelPtx = R"(
.version 7.0
.target sm_75
.address_size 64

.visible .entry copy_lines(.param .align 8 .b8 copies[384])
{
  .reg .pred %p;
  .reg .b32 %row, %block, %first, %end, %offset, %line_end;
  .reg .b64 %copy, %to, %from, %low, %high, %wide;

  mov.u64 %copy, copies;
  mov.u32 %row, %ctaid.y;
  mad.wide.u32 %copy, %row, 24, %copy;
  ld.param.u64 %to, [%copy];
  ld.param.u64 %from, [%copy+8];
  ld.param.v2.u32 {%first, %end}, [%copy+16];
  mov.u32 %block, %ctaid.x;
  mov.u32 %offset, %tid.x;
  mad.lo.u32 %offset, %block, 256, %offset;
  shl.b32 %offset, %offset, 4;
  setp.ge.u32 %p, %offset, %end;
  @%p ret;
  cvt.u64.u32 %wide, %offset;
  add.u64 %to, %to, %wide;
  add.u64 %from, %from, %wide;
  ld.global.v2.u64 {%low, %high}, [%from];
  add.u32 %line_end, %offset, 16;
  setp.lt.u32 %p, %offset, %first;
  setp.gt.or.u32 %p, %line_end, %end, %p;
  @%p bra part_of_line;
  st.global.v2.u64 [%to], {%low, %high};
  ret;

part_of_line:
  min.u32 %end, %end, %line_end;
next_byte:
  setp.ge.u32 %p, %offset, %first;
  @%p st.global.u8 [%to], %low;
  shr.u64 %low, %low, 8;
  shl.b64 %wide, %high, 56;
  or.b64 %low, %low, %wide;
  shr.u64 %high, %high, 8;
  add.u64 %to, %to, 1;
  add.u32 %offset, %offset, 1;
  setp.lt.u32 %p, %offset, %end;
  @%p bra next_byte;
  ret;
}
)";
static_assert(sizeof(Copy) == 24 && sizeof(CopyList) == 384 && kCopyThreads == 256);

CopyBatch::CopyBatch(Direction direction, ChannelMemory& memory)
    : direction_(direction), staging_(memory.allocate_mapped(kStagingBytes)) {}

std::optional<std::span<std::byte>> CopyBatch::add(std::uint64_t address, std::size_t size_bytes) {
  const std::size_t first = address % kLineBytes;
  const std::size_t end = first + size_bytes;
  const std::size_t line_bytes = (end + kLineBytes - 1) / kLineBytes * kLineBytes;
  if (line_bytes > kStagingBytes - staged_bytes_) return std::nullopt;

  if (launches_.empty() || launches_.back().count == CopyList().size()) launches_.emplace_back();
  CopyLaunch& launch = launches_.back();
  const bool to_device = direction_ == Direction::ToDevice;
  const std::uint64_t on_device = address - first;
  const std::uint64_t on_host = staging_.device + staged_bytes_;
  launch.copies.at(launch.count++) = {.to = to_device ? on_device : on_host,
                                      .from = to_device ? on_host : on_device,
                                      .first = static_cast<std::uint32_t>(first),
                                      .end = static_cast<std::uint32_t>(end)};
  launch.blocks_per_copy =
      std::max<std::uint32_t>(launch.blocks_per_copy, (end + kBlockBytes - 1) / kBlockBytes);
  std::byte* lines = static_cast<std::byte*>(staging_.host) + staged_bytes_;
  staged_bytes_ += line_bytes;
  return std::span(lines + first, size_bytes);
}

void CopyBatch::clear() {
  staged_bytes_ = 0;
  launches_.clear();
}

}  // namespace tilefuzz::gpu
