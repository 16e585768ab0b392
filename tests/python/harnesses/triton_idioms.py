"""Correct kernels that only look as if they raced, and two that do."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def normalize(x, launches, n, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < n, other=0)
    tl.store(x + offsets, values - tl.sum(values), mask=offsets < n)
    tl.store(launches, tl.load(launches) + 1)  # counts


def run_normalize(case, programs, n):
    x, launches = case.inout("x", 3, torch.int32), case.inout("launches", 1, torch.int32)
    normalize[(programs,)](x, launches, n, BLOCK=4)


@tilefuzz.target
def test_in_place_with_spare_threads(case):
    run_normalize(case, programs=1, n=3)


@tilefuzz.target
def test_lost_update(case):
    run_normalize(case, programs=2, n=0)


@triton.jit
def reverse(x, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.store(x + offsets, tl.load(x + BLOCK - 1 - offsets))  # reverses


@tilefuzz.target
def test_reversal_in_place(case):
    reverse[(1,)](case.inout("x", 128, torch.int32), BLOCK=128)


@triton.jit
def copy_by_descriptor(x, out, SIZE: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [SIZE, SIZE], [SIZE, 1], [SIZE, SIZE])
    target = tl.make_tensor_descriptor(out, [SIZE, SIZE], [SIZE, 1], [SIZE, SIZE])
    target.store([0, 0], source.load([0, 0]))


@tilefuzz.target
def test_descriptors_made_on_the_device(case):
    x, out = case.input("x", (32, 32), torch.float16), case.output("out", (32, 32), torch.float16)
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device=x.device))
    copy_by_descriptor[(1,)](x, out, SIZE=32)
    case.expect_equal(out, x)
