#include "cpu/events/tensor_findings.hpp"

#include <fmt/core.h>

#include <bit>

#include "cpu/state/findings.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

std::string range_text(std::uint32_t first, std::uint32_t count) {
  return count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
}

}  // namespace

std::string columns_text(std::uint32_t first, std::uint32_t count) {
  return (count == 1 ? "column " : "columns ") + range_text(first, count);
}

std::string cells_text(const TensorArea& area) {
  const std::vector<TensorCells> cells = cells_of(area);
  std::vector<std::string> ranges;
  ranges.reserve(cells.size());
  for (const TensorCells& run : cells) ranges.push_back(range_text(run.first_lane, run.lanes));
  return fmt::format("{} {}, {}", cells.size() == 1 && cells[0].lanes == 1 ? "lane" : "lanes",
                     listed(ranges), columns_text(area.first_column, area.columns));
}

std::vector<TensorCells> cells_of(const TensorArea& area) {
  std::vector<TensorCells> cells;
  for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane) {
    if (!has_lane(area.lanes[lane / kWarpSize], static_cast<int>(lane % kWarpSize))) continue;
    if (cells.empty() || cells.back().first_lane + cells.back().lanes != lane)
      cells.push_back({lane, 0, area.first_column, area.columns});
    ++cells.back().lanes;
  }
  return cells;
}

TensorArea area_of_cell(TensorAddress cell) {
  TensorArea area{.first_column = cell.column, .columns = 1};
  area.lanes[cell.lane / kWarpSize] = LaneMask{1} << cell.lane % kWarpSize;
  return area;
}

TensorPicture picture_of(const Block& owner) {
  TensorPicture picture;
  for (const TensorArea& area : owner.tensor_memory.allocations())
    picture.allocated.push_back(cells_of(area).front());
  return picture;
}

Finding tensor_finding(Kind kind, const Step& step) {
  Finding finding = finding_at(kind, step.warp, *step.op.site, step.lanes);
  finding.space = ptx::Space::Tensor;
  return finding;
}

Finding tensor_finding(Kind kind, const TensorAccess& access, const TensorArea& at_fault) {
  Finding finding = tensor_finding(kind, *access.step);
  TensorPicture& picture = finding.tensor_memory.emplace(picture_of(*access.owner));
  picture.touched = cells_of(access.area);
  picture.at_fault = cells_of(at_fault);
  if (access.use >= TensorUse::Allocation || picture.touched.empty()) return finding;
  std::uint64_t size_bytes = 0;
  for (const TensorCells& cells : picture.touched)
    size_bytes += std::uint64_t{kCellBytes} * cells.lanes * cells.columns;
  finding.access = Access{writes(access.use) ? "write" : "read", size_bytes,
                          picture.touched[0].first_lane << 16 | access.area.first_column};
  return finding;
}

void report_once(const Step& step, Finding finding) {
  const StackId stack = step.warp.stack_of(step.op);
  FaultLog& faults = *step.warp.faults;
  if (!faults.repeat(finding.kind, stack, step.warp, step.lanes))
    faults.add_first(stack, std::move(finding));
}

}  // namespace tilefuzz::cpu
