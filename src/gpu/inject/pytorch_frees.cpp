#include "gpu/inject/pytorch_frees.hpp"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

namespace tilefuzz::gpu {
namespace {

bool has_caller_in(const dl_phdr_info& library) {
  std::array<void*, 24> callers{};
  backtrace(callers.data(), callers.size());
  return std::ranges::any_of(
      std::span(library.dlpi_phdr, library.dlpi_phnum), [&](const Elf64_Phdr& segment) {
        const std::uintptr_t start = library.dlpi_addr + segment.p_vaddr;
        return segment.p_type == PT_LOAD && std::ranges::any_of(callers, [&](void* caller) {
                 return reinterpret_cast<std::uintptr_t>(caller) - start < segment.p_memsz;
               });
      });
}

}  // namespace

bool is_freeing_tensor() {
  const char* no_pool = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
  if (no_pool != nullptr && std::string_view(no_pool) == "0") return false;
  const auto find_allocator = [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
    if (!std::string_view(library->dlpi_name).ends_with("/libc10_cuda.so")) return 0;
    *static_cast<dl_phdr_info*>(found) = *library;
    return 1;
  };
  dl_phdr_info allocator{};
  return dl_iterate_phdr(find_allocator, &allocator) != 0 && has_caller_in(allocator);
}

}  // namespace tilefuzz::gpu
