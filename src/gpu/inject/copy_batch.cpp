#include "gpu/inject/copy_batch.hpp"

#include <algorithm>

namespace tilefuzz::gpu {
namespace {

constexpr std::size_t kLineBytes = 16;
constexpr std::size_t kSegmentBytes = kCopyThreads * kLineBytes;
constexpr std::size_t kStagingBytes = CopyBatch::kLargestCopyBytes + kLineBytes;
constexpr std::size_t kMaxSegments = 4 * kStagingBytes / kSegmentBytes;

}  // namespace

// A thread loads one whole line, because each load from the host takes a microsecond. Only the
// stores of a segment's first and last line go byte by byte.
const char* const kCopyKernelPtx = R"(
.version 7.0
.target sm_75
.address_size 64

.visible .entry copy_segments(.param .u64 segments)
{
  .reg .pred %p;
  .reg .b32 %block, %first, %end, %offset, %line_end;
  .reg .b64 %segment, %to, %from, %low, %high, %wide;

  ld.param.u64 %segment, [segments];
  mov.u32 %block, %ctaid.x;
  mad.wide.u32 %segment, %block, 32, %segment;
  ld.global.v2.u64 {%to, %from}, [%segment];
  ld.global.v2.u32 {%first, %end}, [%segment+16];
  mov.u32 %offset, %tid.x;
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
static_assert(sizeof(CopySegment) == 32);

CopyBatch::CopyBatch(Direction direction, ChannelMemory& memory)
    : direction_(direction),
      staging_(memory.allocate_mapped(kStagingBytes)),
      segments_(memory.allocate_mapped(kMaxSegments * sizeof(CopySegment))) {}

std::optional<std::span<std::byte>> CopyBatch::add(std::uint64_t address, std::size_t size_bytes) {
  const std::size_t first = address % kLineBytes;
  const std::size_t end = first + size_bytes;
  const std::size_t line_bytes = (end + kLineBytes - 1) / kLineBytes * kLineBytes;
  const std::size_t segment_count = (end + kSegmentBytes - 1) / kSegmentBytes;
  if (line_bytes > kStagingBytes - staged_bytes_ || segment_count > kMaxSegments - segment_count_) {
    return std::nullopt;
  }

  const bool to_device = direction_ == Direction::ToDevice;
  for (std::size_t offset = 0; offset < end; offset += kSegmentBytes) {
    const std::uint64_t on_device = address - first + offset;
    const std::uint64_t on_host = staging_.device + staged_bytes_ + offset;
    static_cast<CopySegment*>(segments_.host)[segment_count_++] = {
        .to = to_device ? on_device : on_host,
        .from = to_device ? on_host : on_device,
        .first = static_cast<std::uint32_t>(offset == 0 ? first : 0),
        .end = static_cast<std::uint32_t>(std::min(end - offset, kSegmentBytes))};
  }
  std::byte* lines = static_cast<std::byte*>(staging_.host) + staged_bytes_;
  staged_bytes_ += line_bytes;
  return std::span(lines + first, size_bytes);
}

CopyBatch::Segments CopyBatch::take_segments() {
  const Segments segments{.address = segments_.device + segments_taken_ * sizeof(CopySegment),
                          .count = segment_count_ - segments_taken_};
  segments_taken_ = segment_count_;
  return segments;
}

void CopyBatch::clear() {
  staged_bytes_ = 0;
  segment_count_ = 0;
  segments_taken_ = 0;
}

}  // namespace tilefuzz::gpu
