// The functions of this library, by name.
#pragma once

#include <string_view>

namespace tilefuzz::cpu::api {

// Null where it has none.
void* own_function(std::string_view name);
// The same, for a caller that was built with CUDA 12's runtime. Neither allocates.
void* own_function_in_cuda12(std::string_view name);

}  // namespace tilefuzz::cpu::api
