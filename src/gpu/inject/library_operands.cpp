#include "gpu/inject/library_operands.hpp"

#include <fmt/core.h>

#include <utility>

#include "gpu/inject/calls.hpp"
#include "gpu/inject/driver.hpp"
#include "shadow/vendor/operands.hpp"

namespace tilefuzz::gpu {
namespace {

class StreamMemory : public shadow::vendor::OperandMemory {
 public:
  StreamMemory(Session& session, CUstream stream) : session_(session), stream_(stream) {}

  const shadow::ObjectTable& objects() const override { return session_.objects.with_pieces(); }
  // The hardware reports a kernel that reaches for memory which the GPU does not have.
  bool is_all_known() const override { return false; }

  bool is_hidden_from_host(std::uint64_t address) const override {
    void* host_pointer = nullptr;
    return driver().cuPointerGetAttribute(static_cast<void*>(&host_pointer),
                                          CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                          address) != CUDA_SUCCESS;
  }

  bool read(std::uint64_t address, std::span<std::byte> bytes) const override {
    const std::shared_ptr<Context> context = session_.context_of(stream_);
    if (!context || is_capturing(stream_)) return false;
    context->memory().before_work(stream_);
    return driver().cuMemcpyAsync(address_in(bytes.data()), address, bytes.size(), stream_) ==
               CUDA_SUCCESS &&
           driver().cuStreamSynchronize(stream_) == CUDA_SUCCESS;
  }

 private:
  Session& session_;
  CUstream stream_;
};

}  // namespace

std::optional<int> check_library_call(Session& session, const char* name,
                                      const shadow::vendor::LibraryCall& call) {
  if (call.refusal.status != shadow::vendor::kSuccess) {
    report_refusal(name, call.refusal);
    return call.refusal.status;
  }
  session.journal.count_library_call();
  if (shadow::runs_uninstrumented()) return std::nullopt;
  const StreamMemory memory(session, static_cast<CUstream>(call.stream));
  if (!check_host_scalars(name, call, memory)) return shadow::vendor::kInvalidValue;
  shadow::vendor::OperandVerdict verdict = judge_operands(call, memory);
  if (verdict.has_unread_table && is_capturing(static_cast<CUstream>(call.stream))) {
    session.journal.add(
        Unchecked{.what = fmt::format("the operands of {} in a graph", name),
                  .reason = "their addresses are in device memory, and known only when it runs",
                  .remedy = "run it with --device cpu, or without the graph"});
  }
  if (!verdict.fault) return std::nullopt;
  verdict.fault->instruction = name;
  verdict.fault->stack = shadow::HostStack::capture().frames();
  session.journal.add(std::move(*verdict.fault));
  return shadow::vendor::kSuccess;
}

}  // namespace tilefuzz::gpu
