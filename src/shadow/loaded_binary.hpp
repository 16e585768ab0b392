// The program and its shared libraries, as the dynamic linker lists them.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace tilefuzz::shadow {

inline bool holds_address(const dl_phdr_info& binary, const void* address) {
  const std::uintptr_t linked_at = reinterpret_cast<std::uintptr_t>(address) - binary.dlpi_addr;
  return std::ranges::any_of(
      std::span(binary.dlpi_phdr, binary.dlpi_phnum), [&](const auto& segment) {
        return segment.p_type == PT_LOAD && linked_at - segment.p_vaddr < segment.p_memsz;
      });
}

}  // namespace tilefuzz::shadow
