"""A PyTorch CUDA extension whose kernel takes one element too many if it is told to."""

import functools
import os
from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

KERNEL = """
__global__ void negate_kernel(const float* x, float* out, int end) {
  if (threadIdx.x < end) out[threadIdx.x] = -x[threadIdx.x];
}
void launch_negate(const float* x, float* out, int end) { negate_kernel<<<1, 256>>>(x, out, end); }
"""
BINDING = """
#include <ATen/ops/zeros_like.h>
#include <torch/library.h>
void launch_negate(const float* x, float* out, int end);
at::Tensor negate(const at::Tensor& x, int64_t excess) {
  TORCH_CHECK(x.is_cuda());
  at::Tensor out = at::zeros_like(x);
  launch_negate(x.data_ptr<float>(), out.data_ptr<float>(), x.numel() + excess);
  return out;
}
TORCH_LIBRARY(tilefuzz_test, library) { library.def("negate", negate); }
"""


@functools.cache
def load():
    folder = Path(os.environ["TILEFUZZ_CACHE_DIR"], "extension")
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["TORCH_CUDA_ARCH_LIST"] = "9.0+PTX"
    load_inline(
        "tilefuzz_test",
        BINDING,
        KERNEL,
        extra_cuda_cflags=["-lineinfo"],
        build_directory=str(folder),
        is_python_module=False,
        no_implicit_headers=True,
    )
    return torch.ops.tilefuzz_test.negate
