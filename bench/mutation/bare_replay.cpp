// bare_replay HARNESS.so CASE.json...: runs stored cases with plain CUDA calls and no checks, so
// that another tool can watch them. It prints one word for each case: passed, wrong or error.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "harness/case_runner.hpp"
#include "harness/module.hpp"
#include "search/stored_case.hpp"

namespace tilefuzz {
namespace {

std::function<int()>& drawn_sm_count() {
  static std::function<int()> draw;
  return draw;
}

// NOLINTBEGIN(performance-no-int-to-ptr): device addresses.
class BareDevice final : public shadow::Device {
 public:
  std::string arch() override { return {}; }
  std::string model() override { return {}; }
  double compile_seconds() override { return 0; }

  void begin_case(std::function<int()> draw_sm_count) override {
    drawn_sm_count() = std::move(draw_sm_count);
    for (void* allocation : std::exchange(allocations_, {})) cudaFree(allocation);
  }

  std::uint64_t place(shadow::Object buffer, std::uint64_t offset_bytes, bool /*sparse*/) override {
    const std::uint64_t bytes = offset_bytes + buffer.bounds.size_bytes + buffer.bounds.slack_bytes;
    if (cudaMalloc(&allocations_.emplace_back(), bytes) != cudaSuccess) {
      throw std::runtime_error(cudaGetErrorString(cudaGetLastError()));
    }
    return reinterpret_cast<std::uint64_t>(allocations_.back()) + offset_bytes;
  }

  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    cudaMemcpy(reinterpret_cast<void*>(address), bytes.data(), bytes.size(), cudaMemcpyDefault);
  }

  void read(std::uint64_t address, std::span<std::byte> bytes) override {
    cudaMemcpy(bytes.data(), reinterpret_cast<void*>(address), bytes.size(), cudaMemcpyDefault);
  }

  shadow::CaseObservations end_case() override {
    shadow::CaseObservations seen;
    seen.device_lost = cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
    return seen;
  }

 private:
  std::vector<void*> allocations_;
};
// NOLINTEND(performance-no-int-to-ptr)

harness::CaseResult replay_case(BareDevice& device, const detail::ModuleInfo& module,
                                const search::StoredCase& stored) {
  const std::vector<search::Target> targets = harness::targets_of(module);
  const auto target = std::ranges::find(targets, stored.target, &search::Target::name);
  const auto point = target == targets.end() ? std::nullopt : target->point_for(stored.config);
  if (!point) throw std::runtime_error("the harness lacks a case's target or point");
  const auto genome = search::Genome::of_config(*target, *point, stored.config, stored.data_seed);
  return harness::run_case(
      {device, *target, {}, genome, harness::bodies_of(module, stored.target).at(*point)});
}

void replay_all(const char* harness_file, std::span<char*> case_files) {
  const detail::ModuleInfo* module = harness::load_module(harness_file);
  if (module == nullptr) throw std::runtime_error("the harness declares no target");
  BareDevice device;
  for (const char* file : case_files) {
    const harness::CaseResult result = replay_case(device, *module, search::read_stored_case(file));
    if (result.device_lost) return fmt::print("error\n");
    if (!result.outcome.rejection.empty()) throw std::runtime_error(result.outcome.rejection);
    fmt::print("{}\n", result.outcome.failed() ? "wrong" : "passed");
  }
}

}  // namespace
}  // namespace tilefuzz

// A launcher is told the case's number of SMs, as under tilefuzz, so that persistent kernels wrap.
extern "C" [[gnu::visibility("default")]] cudaError_t cudaDeviceGetAttribute(int* value,
                                                                             cudaDeviceAttr attr,
                                                                             int device) {
  const auto real = reinterpret_cast<decltype(&cudaDeviceGetAttribute)>(dlsym(RTLD_NEXT, __func__));
  const cudaError_t status = real(value, attr, device);
  if (status == cudaSuccess && attr == cudaDevAttrMultiProcessorCount) {
    *value = std::min(*value, tilefuzz::drawn_sm_count()());
  }
  return status;
}

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("usage: bare_replay HARNESS.so CASE.json...");
  tilefuzz::replay_all(arguments[1], std::span(arguments, count).subspan(2));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bare_replay: %s\n", error.what());
  return 2;
}
