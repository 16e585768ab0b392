// The functions of this library, by name.
#pragma once

#include <string_view>

namespace tilefuzz::cpu::api {

// Null where it has none.
void* own_function(std::string_view name);

}  // namespace tilefuzz::cpu::api
