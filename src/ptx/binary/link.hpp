// Joins the units of relocatable device code into one module, as the device linker would.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/syntax/module.hpp"

namespace tilefuzz::ptx {

// A name that is private to its unit changes only where another unit uses it too. Throws
// std::runtime_error if two units define the same visible name.
Module link(std::vector<Module> units);

// Whether libcudadevrt defines the function. Kernels that launch kernels call these.
inline bool is_of_device_runtime(std::string_view name) { return name.starts_with("__cudaCDP"); }

}  // namespace tilefuzz::ptx
