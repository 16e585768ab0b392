"""A few steps of training through a Triton kernel, torch.compile and a CUDA extension.

With the argument 1, the Triton kernel and the extension each touch one element too many. That
stays within the block that PyTorch's allocator would round the tensor up to.
"""

import sys

import extension
import torch
import triton
import triton.language as tl

EXCESS = int(sys.argv[1])


@triton.autotune(configs=[triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 256})], key=[])
@triton.jit
def double_kernel(x, out, n, excess, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < n)
    tl.store(out + offsets, 2 * values, mask=offsets < n + excess)  # stores


def double(x):
    out, n = torch.empty_like(x), x.numel()
    double_kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, out, n, EXCESS)  # launches
    return out


class Double(torch.autograd.Function):
    forward = staticmethod(lambda context, x: double(x))
    backward = staticmethod(lambda context, gradient: double(gradient.contiguous()))


@torch.compile
def loss_of(prediction, wanted):
    return (prediction - wanted).square().mean()


torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(7, 9), torch.nn.LayerNorm(9), torch.nn.Linear(9, 5))
optimizer = torch.optim.Adam(model.cuda().parameters(), lr=0.05)
x, wanted = torch.randn(10, 7, device="cuda"), torch.ones(10, 5, device="cuda")
losses = []
for _ in range(5):
    optimizer.zero_grad()
    loss = loss_of(Double.apply(model(x)), wanted)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0] / 2, losses
assert torch.equal(extension.load()(x, EXCESS), -x)
print("trained")
