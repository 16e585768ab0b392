"""CUDA graphs need PyTorch's pool. The overrun afterwards needs it to be off again."""

import torch
import triton
import triton.language as tl


@triton.jit
def increment_kernel(x, out, n):
    offsets = tl.arange(0, 128)
    tl.store(out + offsets, tl.load(x + offsets, mask=offsets < n) + 1, mask=offsets < n)


def increment(x, excess=0):
    out = torch.empty_like(x)
    increment_kernel[(1,)](x, out, x.numel() + excess)
    return out


x = torch.zeros(100, device="cuda")
result = increment(x)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result = increment(increment(x))  # which frees the tensor from before
x += 5
graph.replay()
assert result.tolist() == [7] * 100

compiled = torch.compile(lambda x: (x * 2).sin(), mode="reduce-overhead")
for _ in range(4):
    torch.testing.assert_close(compiled(x), (x * 2).sin())

increment(x, excess=1)
print("replayed")
