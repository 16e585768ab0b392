#include "cpu/check/protocol/tensor_leaks.hpp"

#include <fmt/core.h>

#include "cpu/events/tensor_findings.hpp"
#include "cpu/state/findings.hpp"

namespace tilefuzz::cpu {

void report_leaked_columns(const Block& block) {
  if (block.tensor_memory.last_allocation_columns == 0) return;
  for (const TensorArea& area : block.tensor_memory.allocations()) {
    const TensorMemory::Unit& unit = block.tensor_memory.unit_at(area.first_column);
    const WarpState& warp = block.warps[unit.warp];
    if (warp.faults->repeat(Kind::Leak, unit.allocated_at, warp, kAllLanes)) continue;
    Finding finding = finding_at(Kind::Leak, warp, unit.allocated_at, kAllLanes);
    finding.space = ptx::Space::Tensor;
    finding.tensor_memory.emplace(picture_of(block)).at_fault = cells_of(area);
    finding.message = fmt::format("the block exits while it still owns {} of tensor memory",
                                  columns_text(area.first_column, area.columns));
    finding.cure = "free all of them with tcgen05.dealloc, on every way out of the kernel";
    warp.faults->add_first(unit.allocated_at, std::move(finding));
  }
}

}  // namespace tilefuzz::cpu
