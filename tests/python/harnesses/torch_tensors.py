"""Tensors that the launch code makes, and references that PyTorch computes."""

import os

import torch
import torch.nn.functional as F

os.environ["TRITON_INTERPRET"] = "1"  # it must have no effect

import triton  # noqa: E402
import triton.language as tl  # noqa: E402

import tilefuzz  # noqa: E402


@triton.jit
def copy(x, out, n):
    offsets = tl.arange(0, 8)
    tl.store(out + offsets, tl.load(x + offsets, mask=offsets < n), mask=offsets < n)


@triton.jit
def copy_by_table(table, n):
    x, out = tl.load(table), tl.load(table + 1)
    copy(x.to(tl.pointer_type(tl.float32)), out.to(tl.pointer_type(tl.float32)), n)


@tilefuzz.target
def test_mistakes(case):
    x = case.input("x", 8, torch.float32, fill=0)
    out = torch.empty_like(x)
    table = torch.tensor([x.data_ptr(), out.data_ptr()], device=x.device)
    mistake = case.choice("mistake", ["none", "tail", "shape", "gap"])
    copy_by_table[(1,)](table, 7 if mistake == "tail" else 8)
    case.expect_close(out, x)
    case.expect_close(out, x[:5] if mistake == "shape" else x)

    if not x.is_cuda:
        array = bytearray(64)
        whole, half = (torch.frombuffer(array, dtype=torch.float32, offset=at) for at in (0, 32))
        copy[(1,)](half, whole, 8)

    grid = x.new_empty(4, 8)
    grid[:, :3] = 1
    copy[(1,)](grid[2], out, 4 if mistake == "gap" else 3)


def with_gradient(function, x):
    x = x.detach().requires_grad_()
    y = function(x)
    return y, torch.autograd.grad(y, x, y.detach().cos())[0]


def softmax_under_autocast(x):
    with torch.autocast("cuda"):
        return x.softmax(-1)


@tilefuzz.target
def test_references(case):
    x = case.input("x", (4, 8), torch.float16)
    copy[(1,)](x, torch.empty_like(x), 8)
    for function in (
        lambda x: x.softmax(-1, dtype=torch.float32),
        lambda x: x.log_softmax(-1, dtype=torch.float32),
        softmax_under_autocast,
        lambda x: F.rms_norm(x, (8,), eps=1e-3),
        lambda x: F.rms_norm(x, (8,), x[0], eps=1e-3),
        lambda x: F.avg_pool3d(x.view(1, 2, 2, 8), 2),
    ):
        exact = with_gradient(function, case.host(x).double())
        for got, expected in zip(with_gradient(function, x), exact, strict=True):
            case.expect_close(got, expected, atol=0.02, rtol=0.02)
    wide = case.host(x).float()
    case.expect_close(torch.mm(x, x.t(), out_dtype=torch.float32), wide @ wide.t())
    case.expect_equal(torch.histc(torch.arange(8, device=x.device), 2), [4, 4])

    first, second = (torch.rand(4, device=x.device) for _ in range(2))
    case.expect(not torch.equal(first, second))
    torch.cuda.manual_seed(0)  # as each case starts
    case.expect_equal(torch.rand(4, device=x.device), first)

    if case.flag("fused") and os.environ["TILEFUZZ_DEVICE"] == "cpu":
        torch.nn.LSTMCell(8, 8, device=x.device)(x.float())
