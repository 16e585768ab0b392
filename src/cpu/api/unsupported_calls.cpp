// Every function of the two libraries, defined weakly: one that no other file defines still links,
// returns cudaErrorNotSupported, and is counted as unchecked.
#include "cpu/api/call.hpp"

namespace tilefuzz::cpu::api {
namespace {

[[gnu::noinline]] cudaError_t unsupported_call(const char* name) {
  const auto body = [] { unsupported(); };
  if (std::string_view(name).starts_with("cuda")) return runtime_call(body, name);
  return static_cast<cudaError_t>(driver_call(body, name));
}

}  // namespace

#define TILEFUZZ_CUDA_NAME(name)                                              \
  TILEFUZZ_EXPORT __attribute__((weak)) cudaError_t weak_##name() asm(#name); \
  cudaError_t weak_##name() { return unsupported_call(#name); }
#include "cuda_names.def"

}  // namespace tilefuzz::cpu::api
