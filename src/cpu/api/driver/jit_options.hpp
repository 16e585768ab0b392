// The options of the driver's compiler, which has nothing to do here.
#pragma once

#include "cpu/api/call.hpp"

namespace tilefuzz::cpu::api {

// The program reads these after loading, so they must not keep what was in them.
inline void clear_logs(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    const bool is_log =
        options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log && values[i] != nullptr) *static_cast<char*>(values[i]) = '\0';
  }
}

}  // namespace tilefuzz::cpu::api
