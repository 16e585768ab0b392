// The functions that guards call when their inline test cannot pass an access. nvcc compiles this
// file to PTX, and link_runtime copies into each module what that module calls.
//
// Each check takes a site first and its function's ScopeLink last. It records what is wrong, and
// returns 0 if the instruction must not run.
#include "gpu/instrument/runtime/access_checks.cuh"
#include "gpu/instrument/runtime/progress_calls.cuh"
#include "gpu/instrument/runtime/tensor_checks.cuh"
