// What one lane's tensor copy names beside its map, for the gate and for the copy's handler.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/code/routine.hpp"
#include "cpu/state/warp.hpp"
#include "shadow/rules/tensor_copy.hpp"

namespace tilefuzz::cpu {

// The tensor is the last footprint of a copy. Its im2col offsets follow its coordinates.
inline shadow::CopyOperands copy_operands_of(const Warp& warp, const Site& site, int lane) {
  const AccessCheck& tensor = site.checks.back();
  const std::size_t count = ptx::coordinate_count(tensor.footprint);
  shadow::CopyOperands operands{tensor.footprint.tensor_mode};
  for (std::size_t i = 0; i < tensor.coordinates.size(); ++i) {
    const std::int32_t value = warp.row<std::int32_t>(tensor.coordinates[i])[lane];
    if (i < count) {
      operands.coordinates.at(i) = value;
    } else {
      operands.offsets.at(i - count) = static_cast<std::uint16_t>(value);
    }
  }
  return operands;
}

}  // namespace tilefuzz::cpu
