// Code that encloses what a wgmma descriptor names. Most of a descriptor is constant, so ptxas
// folds most of it away.
#pragma once

#include <array>

#include "gpu/instrument/code.hpp"
#include "ptx/matrix_descriptor.hpp"

namespace tilefuzz::gpu {

// The first and the last byte of ptx::operand_range, or bytes beyond them in the same swizzle span.
std::array<ptx::Operand, 2> load_outermost_bytes(Code& code, const ptx::Operand& descriptor,
                                                 const ptx::MatrixShape& shape);

}  // namespace tilefuzz::gpu
