// Which elements of a tcgen05.mma's result depend on uninitialized data. Kernels feed it unwritten
// rows, padding and gaps and then discard what comes of them, so each element is judged by itself.
#pragma once

#include "cpu/check/uninitialized/tensor_flow.hpp"

namespace tilefuzz::cpu {

void follow_product(const TensorProduct& product, TensorMarks& marks, MatrixMarks& matrices,
                    Sources& sources);

}  // namespace tilefuzz::cpu
