// The checks on a buffer's elements after the launches. Each gives a wrong-result finding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finding/finding.hpp"
#include "harness/case_buffer.hpp"
#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::harness {

Finding wrong_result(std::string message, Frame where);

// Against the harness's reference. Throws HarnessError if the two cannot be compared.
std::optional<Finding> compare_with_reference(CaseBuffer& buffer,
                                              const detail::Comparison& comparison);

std::optional<Finding> find_changed_input(CaseBuffer& buffer);

// The positions that still hold poison. A kernel may have written that very value.
std::vector<std::int64_t> poisoned_positions(CaseBuffer& buffer);
Finding unwritten_output(const CaseBuffer& buffer, const std::vector<std::int64_t>& positions);

}  // namespace tilefuzz::harness
