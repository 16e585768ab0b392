#include "gpu/inject/vendor_code.hpp"

#include <execinfo.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iterator>
#include <vector>

#include "shadow/host/symbolizer.hpp"

namespace tilefuzz::gpu {
namespace {

// A library's name ends at its version, or at the hash that a wheel adds.
bool is_one_of(const std::string& binary, std::initializer_list<const char*> patterns) {
  std::string name = binary.substr(binary.rfind('/') + 1);
  name.erase(std::min(name.find_first_of(".-"), name.size()));
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0;
  });
}

bool only_passes_launches_on(const std::string& binary) {
  return is_one_of(binary, {"libtilefuzz_*", "libcuda", "libcudart", "libcupti"});
}

bool is_of_vendor(const std::string& binary) {
  return is_one_of(binary, {"libtorch_@(cpu|cuda|cuda_linalg|nvshmem)", "libcublas?(Lt)",
                            "libcudnn?(_adv|_cnn|_engines_*|_graph|_ops)", "libcudss", "libcufft",
                            "libcurand", "libcusolver?(Mg)", "libcusparse?(Lt)", "libcutensor",
                            "libnccl", "libnpp@(c|s|i+([a-z]))", "libnvjpeg", "libnvshmem_host"});
}

}  // namespace

// The launch decides, since the libraries unpack or compile many of their modules into the heap.
// One frame is not enough: PyTorch's Python layer launches Triton's kernels through a stub there.
bool is_launch_of_vendor(std::span<const std::string> binaries) {
  const auto caller = std::ranges::find_if_not(binaries, only_passes_launches_on);
  return binaries.end() - caller >= 2 && std::all_of(caller, caller + 2, is_of_vendor);
}

bool is_in_launch_of_vendor() {
  std::array<void*, 32> addresses{};
  const int count = backtrace(addresses.data(), addresses.size());
  std::vector<std::string> binaries;
  std::ranges::transform(std::span(addresses).first(count), std::back_inserter(binaries),
                         shadow::binary_at);
  return is_launch_of_vendor(binaries);
}

}  // namespace tilefuzz::gpu
