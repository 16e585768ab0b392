#include "cpu/api/own_symbols.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>

// The list comes from the toolkit (cuda_names.cmake). Each function is declared under another C++
// name, because its real signature does not matter here.
#define TILEFUZZ_CUDA_NAME(name) extern "C" void address_of_##name() asm(#name);
#include "cuda_names.def"
#undef TILEFUZZ_CUDA_NAME

namespace tilefuzz::cpu::api {
namespace {

struct NamedFunction {
  std::string_view name;
  void (*address)();
};

// Sorted by name.
constexpr NamedFunction kOwnFunctions[] = {
#define TILEFUZZ_CUDA_NAME(name) {#name, address_of_##name},
#include "cuda_names.def"
#undef TILEFUZZ_CUDA_NAME
};

constexpr NamedFunction kRevisedFunctions[] = {
#define TILEFUZZ_CUDA12_NAME(name) {#name, address_of_##name##_in_cuda12},
#include "cuda12_names.def"
#undef TILEFUZZ_CUDA12_NAME
};

}  // namespace

void* own_function(std::string_view name) {
  const auto* found = std::ranges::lower_bound(kOwnFunctions, name, {}, &NamedFunction::name);
  const bool exists = found != std::end(kOwnFunctions) && found->name == name;
  return exists ? reinterpret_cast<void*>(found->address) : nullptr;
}

void* own_function_in_cuda12(std::string_view name) {
  const auto* found = std::ranges::find(kRevisedFunctions, name, &NamedFunction::name);
  return found != std::end(kRevisedFunctions) ? reinterpret_cast<void*>(found->address)
                                              : own_function(name);
}

}  // namespace tilefuzz::cpu::api
