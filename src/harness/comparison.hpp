// The checks on a buffer's elements after the launches. Each gives a wrong-result finding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finding/finding.hpp"
#include "harness/case_buffer.hpp"
#include "tilefuzz/detail/abi.hpp"
#include "tilefuzz/detail/tolerance.hpp"

namespace tilefuzz::harness {

using detail::Tolerance;

Finding wrong_result(std::string message, Frame where);

// Against the harness's reference. Throws HarnessError if the two cannot be compared.
std::optional<Finding> compare_with_reference(CaseBuffer& buffer,
                                              const detail::Comparison& comparison);

// Against the elements that `other_build` left in the same buffer of numbers. Without a tolerance
// of the harness's, that of the type applies, scaled to the size of the elements.
std::optional<Finding> compare_with_build(CaseBuffer& buffer, const Bytes& other,
                                          const std::string& other_build,
                                          std::optional<Tolerance> tolerance);

std::optional<Finding> find_changed_input(CaseBuffer& buffer);

Finding unwritten_output(const CaseBuffer& buffer, const std::vector<std::int64_t>& positions);

}  // namespace tilefuzz::harness
