// tilefuzz turns PyTorch's pool off, so each tensor that dies is a cudaFree. The program would not
// have waited for the device there, so that call must not either.
#pragma once

namespace tilefuzz::gpu {

// Whether the call that this thread is in comes from PyTorch's allocator, with its pool off.
bool is_freeing_tensor();

}  // namespace tilefuzz::gpu
