#include "cpu/code/shared_layout.hpp"

#include <algorithm>
#include <bit>

#include "cpu/memory/address_space.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kLeastAlignment = 16;
constexpr std::uint32_t kWidestGapBytes = 4096;
// What is left of kSharedSpanBytes when a block takes all the shared memory that it can have.
constexpr std::uint32_t kSpareBytes = 24 * 1024;

shadow::Object reserved_object() {
  return {.kind = shadow::ObjectKind::Variable,
          .space = Space::Shared,
          .bounds = {.base = 0, .size_bytes = kReservedSharedBytes},
          .name = "reserved shared memory"};
}

}  // namespace

SharedLayout lay_out_shared(const Reach& reach) {
  SharedLayout layout;
  if (reach.uses_reserved) layout.objects.push_back(reserved_object());

  // A power of two, so that a gap changes as few low address bits as it can.
  const std::uint64_t gap_bytes = std::bit_floor(
      std::min<std::uint64_t>(kWidestGapBytes, kSpareBytes / (reach.variables.size() + 1)));
  std::uint64_t next = kReservedSharedBytes;
  std::uint64_t packed_bytes = 0;
  std::uint32_t window_alignment = kLeastAlignment;
  for (const ptx::Variable* variable : reach.variables) {
    if (variable->is_dynamic_shared()) {
      window_alignment = std::max(window_alignment, variable->alignment);
      continue;
    }
    const std::uint64_t base = align_up(next, std::max(variable->alignment, kLeastAlignment));
    layout.index_of[variable] = layout.objects.size();
    layout.objects.push_back(object_for(*variable, shadow::ObjectKind::Variable, base));
    next = base + variable->size_bytes() + gap_bytes;
    packed_bytes = align_up(packed_bytes, variable->alignment) + variable->size_bytes();
  }
  layout.static_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(packed_bytes, ~0U));

  shadow::Object window{.kind = shadow::ObjectKind::DynamicShared,
                        .space = Space::Shared,
                        .bounds = {.base = align_up(next, window_alignment)}};
  for (const ptx::Variable* variable : reach.variables) {
    if (variable->is_dynamic_shared()) layout.index_of[variable] = layout.objects.size();
  }
  layout.objects.push_back(std::move(window));
  return layout;
}

}  // namespace tilefuzz::cpu
