#include "gpu/inject/harness_device.hpp"

#include <cupti.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/inject/calls.hpp"

namespace tilefuzz::gpu {
namespace {

constexpr CUdevice kDevice = 0;

SharedLibrary cuda_runtime() { return {toolkit_library("cudart"), "the CUDA runtime"}; }

// The runtime asks for the number of SMs as it starts, which must not happen inside a case.
CUcontext start_runtime() {
  const int error = cuda_runtime().find<int(int)>("cudaSetDevice")(kDevice);
  if (error != 0) {
    const char* text = cuda_runtime().find<const char*(int)>("cudaGetErrorString")(error);
    throw std::runtime_error(fmt::format("cannot use the GPU: {}", text));
  }
  return current_context();
}

ExitHandler lower_sm_count(Session& session, int* count) {
  if (!session.draw_sm_count) return {};
  return on_success([&session, count] { *count = std::min(*count, session.draw_sm_count()); });
}

ExitHandler on_driver_attribute(Session& session, const Call& call) {
  const auto& args = call.as<cuDeviceGetAttribute_params>();
  if (args.attrib != CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) return {};
  return lower_sm_count(session, args.pi);
}

ExitHandler on_runtime_attribute(Session& session, const Call& call) {
  const auto& args = call.as<cudaDeviceGetAttribute_v5000_params>();
  if (args.attr != cudaDevAttrMultiProcessorCount) return {};
  return lower_sm_count(session, args.value);
}

ExitHandler on_properties(Session& session, const Call& call) {
  cudaDeviceProp* properties = call.as<cudaGetDeviceProperties_v12000_params>().prop;
  if (properties == nullptr) return {};
  return lower_sm_count(session, &properties->multiProcessorCount);
}

}  // namespace

Handlers sm_count_handlers() {
  return {{"cuDeviceGetAttribute", on_driver_attribute},
          {"cudaDeviceGetAttribute*", on_runtime_attribute},
          {"cudaGetDeviceProperties*", on_properties}};
}

HarnessDevice::HarnessDevice(Session& session)
    : session_(session),
      clear_last_error_(cuda_runtime().find<int()>("cudaGetLastError")),
      pop_launch_configuration_(cuda_runtime().find<int(void*, void*, std::size_t*, void*)>(
          "__cudaPopCallConfiguration")),
      context_(session.context(start_runtime())),
      transfers_(context_->memory().start_batching()),
      arena_(kDevice) {}

template <class Action>
void HarnessDevice::use_device(Action action) {
  const OwnCalls own_calls;
  const std::scoped_lock lock(session_.mutex);
  if (context_->is_lost()) return;
  try {
    action();
  } catch (const DriverError& error) {
    if (!kills_context(error.result)) throw;
    context_->lose(error.result);
  }
}

std::string HarnessDevice::arch() { return arch_of(kDevice); }

std::string HarnessDevice::model() {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), kDevice), "read the GPU's name");
  return name.data();
}

void HarnessDevice::begin_case(std::function<int()> draw_sm_count) {
  use_device([&] {
    if (transfers_.had_work() || written_since_wait_) wait();
    session_.draw_sm_count = std::move(draw_sm_count);
    session_.hide_old_tensor_maps();
    session_.allocator.empty_quarantine();
    session_.release_evicted(true);
    arena_.trim();
  });
  buffers_.begin_case([this](std::uint64_t base) { session_.objects.mark_freed(base); },
                      [this](std::uint64_t base) { session_.objects.remove(base); });
  written_.clear();
}

std::uint64_t HarnessDevice::place(shadow::Object buffer, std::uint64_t offset_bytes, bool sparse) {
  const std::size_t slot = buffers_.live().size();
  if (slot == shadow::kMaxBuffersPerCase) {
    throw std::runtime_error(fmt::format("a case has more than {} buffers", slot));
  }
  std::uint64_t base = offset_bytes;  // nothing uses it if the device is lost
  use_device([&] {
    base += arena_.slot_address(buffers_.generation(), slot);
    if (!sparse) arena_.back(base, buffer.bounds.size_bytes + buffer.bounds.slack_bytes);
    buffer.bounds.base = base;
    session_.objects.add(std::move(buffer));
  });
  buffers_.add(base);
  newest_buffer_ = base;
  work_before_newest_buffer_ = transfers_.work_count();
  return base;
}

void HarnessDevice::write(std::uint64_t address, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  use_device([&] {
    const shadow::Bounds bounds = session_.objects.nearest(address)->bounds;
    const bool is_unused =
        bounds.base == newest_buffer_ && transfers_.work_count() == work_before_newest_buffer_;
    if (transfers_.had_work() && !is_unused) wait();
    arena_.back(address, bytes.size() + bounds.slack_bytes);
    context_->memory().write(address, bytes);
    written_.push_back({.address = address, .size_bytes = bytes.size()});
    written_since_wait_ = true;
  });
}

void HarnessDevice::read(std::uint64_t address, std::span<std::byte> bytes) {
  use_device([&] {
    if (transfers_.had_work() || written_since_wait_) wait();
    if (context_->is_lost() || transfers_.read_fetched(address, bytes)) return;
    arena_.back(address, bytes.size());
    check(driver().cuMemcpyDtoH(bytes.data(), address, bytes.size()), "read a buffer");
  });
}

shadow::CaseObservations HarnessDevice::end_case() {
  shadow::CaseObservations observations;
  use_device([&] {
    if (transfers_.had_work()) wait();
    drop_launch_configurations();
    clear_last_error_();
    if (!context_->is_lost()) observations.new_features = context_->channel().take_features();
    observations.keeps_memory = session_.objects.has_live_allocation();
  });
  session_.draw_sm_count = nullptr;
  static_cast<shadow::Observations&>(observations) = session_.journal.take();
  observations.device_lost = context_->is_lost();
  return observations;
}

double HarnessDevice::compile_seconds() { return session_.compile_time.count(); }

// A case that is rejected in the arguments of a <<<>>> leaves that launch's configuration on a
// stack in the runtime, which would grow for as long as the worker lives.
void HarnessDevice::drop_launch_configurations() const {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  while (pop_launch_configuration_(&grid, &block, &shared_bytes, static_cast<void*>(&stream)) ==
         0) {
  }
}

// It polls, because a blocking wait for a launch that cannot be stopped would never return.
void HarnessDevice::wait() {
  if (transfers_.had_work_on_other_streams()) {
    while (!context_->is_idle() && !context_->is_hung()) {
      check(driver().cuStreamQuery(context_->memory().stream()), "wait for the GPU");
    }
    if (!context_->is_hung()) check(driver().cuCtxSynchronize(), "wait for the GPU");
  }
  transfers_.fetch(written_);
  CUresult state = CUDA_ERROR_NOT_READY;
  while (state == CUDA_ERROR_NOT_READY && !context_->is_hung()) {
    state = driver().cuStreamQuery(CU_STREAM_LEGACY);
  }
  if (context_->is_hung()) return context_->report_hang();
  check(state, "wait for the GPU");
  transfers_.finish();
  newest_buffer_ = 0;
  written_since_wait_ = false;
  context_->collect();
}

}  // namespace tilefuzz::gpu
