// A tensor map in the layout that the GPU reads. CuTe DSL writes such maps itself, with no call
// to the driver. NVIDIA does not document the layout; this is what CuTe DSL 4.9 writes.
#pragma once

#include <optional>

#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::shadow {

// Empty unless the 128 bytes are such a map.
std::optional<TensorMap> read_hardware_map(const void* bytes);

}  // namespace tilefuzz::shadow
