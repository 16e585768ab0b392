// What stands behind tilefuzz::Case during one call of a target's body.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "harness/case_buffer.hpp"
#include "harness/case_runner.hpp"
#include "harness/comparison.hpp"
#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::harness {

// What the harness did with a buffer's results.
struct BufferUse {
  std::optional<Tolerance> tolerance;  // within which it matched a reference
  bool was_read = false;               // by the harness's own code
};

class CaseAttempt final : detail::CaseHost {
 public:
  CaseAttempt(const CaseRequest& request, std::byte poison) : request_(request), poison_(poison) {}

  // Calls the body and waits for the device. Only the first error stays among the findings.
  CaseResult run();

  std::deque<CaseBuffer>& buffers() { return buffers_; }
  const BufferUse& use_of(std::size_t buffer) const { return uses_[buffer]; }

 private:
  std::int64_t draw_range(const char* name, const detail::RangeRequest& range) override;
  std::size_t draw_choice(const char* name, const detail::Choice* choices,
                          std::size_t count) override;
  detail::BufferHandle add_buffer(const detail::BufferRequest& request) override;
  const void* read_buffer(int buffer) override;
  void compare(const detail::Comparison& comparison) override;
  void reject(const char* reason) override;
  void fail(const char* message, detail::SourceLine written_at) override;

  void call_body();
  search::Value draw(const std::string& axis, const search::Domain& declared);
  void record(search::Draw drawn);
  int draw_sm_count() noexcept;
  std::vector<std::int64_t> draw_strides(const detail::BufferRequest& request,
                                         const std::vector<std::int64_t>& shape);
  std::uint64_t draw_offset_bytes(const detail::BufferRequest& request);

  const CaseRequest& request_;
  std::byte poison_;
  search::Outcome outcome_;
  std::optional<Finding> host_finding_;
  std::optional<int> sm_count_;
  std::deque<CaseBuffer> buffers_;
  std::vector<BufferUse> uses_;
};

}  // namespace tilefuzz::harness
