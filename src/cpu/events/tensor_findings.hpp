// Findings about tensor memory, which speak of lanes and columns.
#pragma once

#include <string>
#include <vector>

#include "cpu/events/tensor_work.hpp"
#include "finding/finding.hpp"

namespace tilefuzz::cpu {

// "column 7", "columns 0-31".
std::string columns_text(std::uint32_t first, std::uint32_t count);
// "lanes 32-63, columns 0-31".
std::string cells_text(const TensorArea& area);
std::vector<TensorCells> cells_of(const TensorArea& area);
TensorArea area_of_cell(TensorAddress cell);

// These have all but a message. The first is about no cells in particular.
Finding tensor_finding(Kind kind, const Step& step);
Finding tensor_finding(Kind kind, const TensorAccess& access, const TensorArea& at_fault);
TensorPicture picture_of(const Block& owner);

// Adds the finding, or counts it in the one that this instruction already has.
void report_once(const Step& step, Finding finding);

}  // namespace tilefuzz::cpu
