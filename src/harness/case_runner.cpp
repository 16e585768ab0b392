#include "harness/case_runner.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "harness/case_attempt.hpp"
#include "harness/comparison.hpp"
#include "harness/results.hpp"

namespace tilefuzz::harness {
namespace {

// All ones is a NaN in every floating-point type, so reading an output spoils the result.
constexpr std::byte kPoison{0xff};
constexpr std::byte kSecondPoison{0x7f};

using PoisonedPositions = std::map<std::size_t, std::vector<std::int64_t>>;

PoisonedPositions poisoned_outputs(CaseAttempt& attempt) {
  PoisonedPositions poisoned;
  for (std::size_t i = 0; i < attempt.buffers().size(); ++i) {
    CaseBuffer& buffer = attempt.buffers()[i];
    // A comparison skips the poison in a partial output, and with it a wrong value that equals it.
    const bool poison_matters = !buffer.is_partial() || attempt.use_of(i).tolerance.has_value();
    if (buffer.role() != detail::Role::Output || !poison_matters) continue;
    std::vector<std::int64_t> positions = buffer.poisoned_positions();
    if (!positions.empty()) poisoned[i] = std::move(positions);
  }
  return poisoned;
}

// A kernel may write the very value of the poison, so an element counts as unwritten only if it
// also keeps another poison in a second run.
void confirm_unwritten(CaseRequest request, const PoisonedPositions& suspects, CaseResult& result) {
  request.on_draw = nullptr;
  request.on_buffer = nullptr;
  CaseAttempt attempt(request, kSecondPoison);
  CaseResult second = attempt.run();
  result.device_lost = second.device_lost;
  if (second.outcome.failed()) {
    result.outcome.findings = std::move(second.outcome.findings);
    return;
  }
  for (const auto& [buffer, positions] : poisoned_outputs(attempt)) {
    const auto earlier = suspects.find(buffer);
    if (earlier == suspects.end() || attempt.buffers()[buffer].is_partial()) continue;
    std::vector<std::int64_t> unwritten;
    std::ranges::set_intersection(positions, earlier->second, std::back_inserter(unwritten));
    if (unwritten.empty()) continue;
    result.outcome.findings.push_back(unwritten_output(attempt.buffers()[buffer], unwritten));
    return;
  }
}

}  // namespace

void name_body_as_target(Finding& finding, const std::string& target) {
  const auto rename_in = [&](std::vector<Frame>& stack) {
    for (Frame& frame : stack) {
      if (frame.function.find("tilefuzz_run") != std::string::npos) frame.function = target;
    }
  };
  rename_in(finding.stack);
  rename_in(finding.launched_at);
  if (finding.object) {
    rename_in(finding.object->allocated_at);
    rename_in(finding.object->freed_at);
  }
}

CaseResult run_case(const CaseRequest& request, const ResultFiles& results) {
  CaseAttempt attempt(request, kPoison);
  CaseResult result = attempt.run();
  if (!result.outcome.passed() || result.device_lost) return result;

  for (CaseBuffer& buffer : attempt.buffers()) {
    if (buffer.role() != detail::Role::Input) continue;
    if (std::optional<Finding> changed = find_changed_input(buffer)) {
      result.outcome.findings.push_back(std::move(*changed));
      return result;
    }
  }
  const PoisonedPositions suspects = poisoned_outputs(attempt);
  // A second attempt drops the buffers, so their results are dealt with first.
  if (!results.save_to.empty()) save_results(attempt, results.save_to);
  std::optional<Finding> difference;
  if (!results.compare_with.empty()) difference = find_difference(attempt, request.target, results);
  if (!suspects.empty()) confirm_unwritten(request, suspects, result);
  if (difference && !result.outcome.failed()) result.outcome.findings.push_back(*difference);
  return result;
}

}  // namespace tilefuzz::harness
