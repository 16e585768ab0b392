#include "harness/case_attempt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "harness/comparison.hpp"
#include "harness/errors.hpp"

namespace tilefuzz::harness {
namespace {

using search::Domain;
using search::Value;

// Enough for a pitch to meet every alignment up to that of a cache line.
constexpr std::int64_t kPitchSpreadBytes = 128;
// cudaMalloc's alignment: offsets beyond it show a kernel nothing new.
constexpr std::int64_t kOffsetSpreadBytes = 256;

// Unwinds the body once a check has failed. Like Rejection, it is no std::exception.
struct CheckFailed {};

void check_request(const detail::BufferRequest& request) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds) {
      throw HarnessError(fmt::format("{}:{}: buffer \"{}\": {}", request.declared_at.file,
                                     request.declared_at.line, request.name, problem));
    }
  };
  const auto is_negative = [](std::int64_t number) { return number < 0; };
  require(std::ranges::none_of(request.shape, is_negative), "an extent is negative");
  require(std::ranges::none_of(request.strides, is_negative), "a stride is negative");
  require(request.stride_count == 0 || request.stride_count == request.rank,
          "strides() needs one stride for each dimension");
  require(!request.pitched || request.stride_count == 0, "give pitched() or strides(), not both");
  require(!request.pitched || request.rank >= 2, "pitched() needs at least two dimensions");
  require(request.pitch_multiple >= 1, "pitched() needs a multiple of at least 1");
  const auto alignment = static_cast<std::uint64_t>(request.alignment_bytes);
  require(
      !request.aligned || (std::has_single_bit(alignment) && alignment <= shadow::kBufferAlignment),
      "align() takes a power of two from 1 to 1024");
  require(request.slack_bytes >= 0 && request.slack_bytes <= 4096, "slack() takes 0 to 4096 bytes");
  require(!request.partial || request.role == detail::Role::Output, "only an output is partial()");
}

}  // namespace

CaseResult CaseAttempt::run() {
  shadow::Device& device = request_.device;
  for (const auto& [axis, value] : request_.target.config_at(request_.genome.point)) {
    const auto declared = std::ranges::find(request_.target.axes, axis, &search::CompileAxis::name);
    record({axis, value,
            constrained(Domain::of_choices(declared->values), axis, request_.constraints)});
  }
  device.begin_case([this] { return draw_sm_count(); });
  call_body();
  shadow::CaseObservations seen = device.end_case();

  if (!outcome_.rejection.empty()) {
    // The harness may have rejected the case because CUDA refused it.
    std::erase_if(seen.findings, [](const Finding& found) { return found.kind == Kind::ApiError; });
  }
  // Results mean nothing after a launch that was cut short or skipped.
  if (host_finding_ && seen.unchecked.empty()) seen.findings.push_back(std::move(*host_finding_));
  for (Finding& finding : seen.findings) {
    name_body_as_target(finding, request_.target.name);
    if (!is_error(finding) || !outcome_.failed()) {
      outcome_.findings.push_back(std::move(finding));
    }
  }
  if (outcome_.failed()) outcome_.rejection.clear();
  outcome_.unchecked = std::move(seen.unchecked);
  outcome_.launches = seen.launches;
  return {std::move(outcome_), std::move(seen.new_features), seen.fallback_sites, seen.device_lost};
}

void CaseAttempt::call_body() {
  try {
    request_.body(*this);
  } catch (const Rejection& rejection) {
    outcome_.rejection = rejection.reason;
  } catch (const CheckFailed&) {  // NOLINT(bugprone-empty-catch): the finding is recorded.
  } catch (const HostFailure& failure) {
    host_finding_ = failure.finding;
  } catch (const HarnessError& error) {
    throw HarnessError(fmt::format("in target {}, with {}: {}", request_.target.name,
                                   outcome_.draws.empty()
                                       ? "no axis drawn"
                                       : search::text_of(search::config_of(outcome_.draws)),
                                   error.what()));
  } catch (const std::exception& error) {
    host_finding_ = Finding{.kind = Kind::ProgramFailure,
                            .stack = {{request_.target.file, request_.target.line}},
                            .message = fmt::format("the harness threw: {}", error.what())};
  }
}

Value CaseAttempt::draw(const std::string& axis, const Domain& declared) {
  if (std::ranges::count(outcome_.draws, axis, &search::Draw::axis) != 0) {
    throw HarnessError(fmt::format("axis \"{}\" is drawn twice; each needs its own name", axis));
  }
  if (declared.empty()) throw Rejection{fmt::format("the range of \"{}\" is empty", axis)};
  Domain domain = constrained(declared, axis, request_.constraints);
  if (domain.empty()) {
    throw Rejection{
        fmt::format("--set leaves no value for \"{}\", which takes {}", axis, declared.text())};
  }
  Value value = request_.genome.draw(axis, domain);
  record({axis, value, std::move(domain)});
  return value;
}

void CaseAttempt::record(search::Draw drawn) {
  if (request_.on_draw) request_.on_draw(drawn);
  outcome_.draws.push_back(std::move(drawn));
}

std::int64_t CaseAttempt::draw_range(const char* name, const detail::RangeRequest& range) {
  if (range.multiple < 1 || range.tile < 0) {
    throw HarnessError(fmt::format("axis \"{}\": tile() and multiple_of() must be positive", name));
  }
  return std::get<std::int64_t>(
      draw(name, Domain::of_range(range.lowest, range.highest, range.multiple, range.tile)));
}

std::size_t CaseAttempt::draw_choice(const char* name, const detail::Choice* choices,
                                     std::size_t count) {
  std::vector<Value> values;
  for (const detail::Choice& choice : std::span(choices, count)) {
    values.push_back(choice.text != nullptr ? search::parse_value(choice.text) : choice.number);
  }
  return std::ranges::find(values, draw(name, Domain::of_choices(values))) - values.begin();
}

// Called from inside a CUDA function, so a refusal has to wait until the body ends.
int CaseAttempt::draw_sm_count() noexcept {
  if (sm_count_) return *sm_count_;
  sm_count_ = 1;
  try {
    const Domain counts = Domain::of_choices({1, 2, 3, 4, 5, 8, 16, 132});
    sm_count_ = static_cast<int>(std::get<std::int64_t>(draw("sm_count", counts)));
  } catch (const Rejection& rejection) {
    outcome_.rejection = rejection.reason;
  } catch (const std::exception& error) {
    outcome_.rejection = error.what();
  }
  return *sm_count_;
}

std::vector<std::int64_t> CaseAttempt::draw_strides(const detail::BufferRequest& request,
                                                    const std::vector<std::int64_t>& shape) {
  if (request.stride_count != 0) return {request.strides, request.strides + request.rank};
  if (!request.pitched) return strides_with_pitch(shape, shape.back());
  const auto element_bytes = static_cast<std::int64_t>(request.type->size_bytes);
  const std::int64_t spread =
      std::max(4 * request.pitch_multiple, kPitchSpreadBytes / element_bytes);
  const std::int64_t row = std::max<std::int64_t>(shape.back(), 1);
  const std::int64_t highest = request.highest_pitch > 0 ? request.highest_pitch : row + spread;
  const std::string axis = fmt::format("{}.pitch", request.name);
  return strides_with_pitch(shape,
                            draw_range(axis.c_str(), {row, highest, request.pitch_multiple}));
}

std::uint64_t CaseAttempt::draw_offset_bytes(const detail::BufferRequest& request) {
  if (!request.aligned) return 0;
  const auto element_bytes = static_cast<std::int64_t>(request.type->size_bytes);
  const std::int64_t step_bytes = std::lcm(request.alignment_bytes, element_bytes);
  const std::int64_t spread_bytes = std::min<std::int64_t>(
      std::max(kOffsetSpreadBytes, 2 * step_bytes), shadow::kBufferAlignment);
  const std::string axis = fmt::format("{}.offset", request.name);
  return element_bytes * draw_range(axis.c_str(), {0, (spread_bytes - 1) / element_bytes,
                                                   step_bytes / element_bytes});
}

detail::BufferHandle CaseAttempt::add_buffer(const detail::BufferRequest& request) {
  check_request(request);
  if (std::ranges::count(buffers_, request.name, &CaseBuffer::name) != 0) {
    throw HarnessError(fmt::format("two buffers are named \"{}\"", request.name));
  }
  if (buffers_.size() == shadow::kMaxBuffersPerCase) {
    throw HarnessError(fmt::format("a case has at most {} buffers", shadow::kMaxBuffersPerCase));
  }
  const std::vector<std::int64_t> shape(request.shape, request.shape + request.rank);
  Layout layout(shape, draw_strides(request, shape), request.type->size_bytes);
  const BufferSettings settings{draw_offset_bytes(request), request_.genome.data_seed, poison_};
  buffers_.emplace_back(request_.device, request, std::move(layout), settings);
  if (request_.on_buffer) request_.on_buffer(buffers_.back());
  uses_.emplace_back();
  return buffers_.back().handle(static_cast<int>(buffers_.size()) - 1);
}

const void* CaseAttempt::read_buffer(int buffer) {
  uses_.at(buffer).was_read = true;
  return buffers_.at(buffer).download().data();
}

void CaseAttempt::compare(const detail::Comparison& comparison) {
  CaseBuffer& buffer = buffers_.at(comparison.buffer);
  host_finding_ = compare_with_reference(buffer, comparison);
  if (host_finding_) throw CheckFailed{};
  uses_[comparison.buffer].tolerance = tolerance_of(comparison, buffer.type());
}

void CaseAttempt::reject(const char* reason) {
  throw Rejection{fmt::format("assume \"{}\"", reason)};
}

void CaseAttempt::fail(const char* message, detail::SourceLine written_at) {
  host_finding_ =
      wrong_result(fmt::format("expected: {}", message), {written_at.file, written_at.line});
  throw CheckFailed{};
}

}  // namespace tilefuzz::harness
