// PyTorch's element types, as the C++ types that a compiled harness would use for them.
#pragma once

#include <string>

#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::python {

// By its name in PyTorch: "bfloat16". Throws HarnessError for one that a buffer cannot hold.
const detail::ElementType* element_type_named(const std::string& name);

}  // namespace tilefuzz::python
