"""What can go wrong around a Triton kernel, and what must not count as wrong."""

import os

import torch
import triton
import triton.language as tl
from triton.backends import backends

import tilefuzz


@triton.autotune(
    configs=[triton.Config({"BLOCK": block}, num_warps=1) for block in (32, 64, 128)], key=["n"]
)
@triton.heuristics({"MASKED": lambda arguments: arguments["BLOCK"] != 64})
@triton.jit
def tuned_copy(x, out, n, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < n if MASKED else None)
    tl.store(out + offsets, values, mask=offsets < n)


def launch_tuned_copy(case):
    x, out = case.input("x", 3, torch.float32), case.output("out", 3, torch.float32)
    tuned_copy[lambda meta: (triton.cdiv(3, meta["BLOCK"]),)](x, out, 3)


@tilefuzz.target
def test_own_configs(case):
    launch_tuned_copy(case)


@tilefuzz.target
def test_overridden_configs(case):
    case.autotune(tuned_copy, BLOCK=[32, 64])
    launch_tuned_copy(case)


@triton.jit
def accumulate(x, total, SIZE: tl.constexpr):  # defines
    tl.static_assert(SIZE != 2, "not two")
    values = tl.load(x + tl.arange(0, SIZE))  # needs a power of two
    tl.atomic_add(total, tl.sum(values, axis=0))


def sum_of(x, **options):
    total = torch.zeros((), device=x.device)
    accumulate[(1,)](x.contiguous(), total, x.numel(), **options)
    return total


@tilefuzz.target
def test_torch_operators(case):
    x = case.input("x", (2, 4), torch.float32, pitched=1)
    far = case.inout("far", (2, 4), torch.float32, strides=(1 << 31, 1), sparse=True, fill=float)
    far += 1
    case.expect_equal(far, case.host(far) + 1)
    case.expect_close(sum_of(x.t() * far.t()), (case.host(x) * (case.host(far) + 1)).sum())
    total = case.output("total", (), torch.float32).zero_()
    accumulate[(1,)](case.input("ones", 8, torch.float32, values=[1] * 8), total, 8)
    case.expect_equal(total, 8)


@tilefuzz.target
def test_wrong_reference(case):
    x = case.input("x", 8, torch.float32, fill=1)
    case.expect_close(sum_of(x), 7.0)  # compares


@tilefuzz.target
def test_refused_source(case):
    sum_of(case.input("x", case.choice("n", [1, 2, 3]), torch.float32))


def make_ptx_or_abort(backend, source, metadata, options, *rest):
    """The real compiler's aborts come and go with its releases."""
    if options.num_warps == 2:
        os.write(2, b"python: /src/Layout.cpp:41: void f(): Assertion `fits' failed.\n")
        os.abort()
    if options.num_warps == 8:
        os.write(2, b'loc("y"("/my kernels/sum.py":7:3)): error: no such intrinsic\n')
        raise RuntimeError("PassManager::run failed")
    return make_ptx(backend, source, metadata, options, *rest)


make_ptx = backends["nvidia"].compiler.make_ptx


@tilefuzz.target
def test_compiler_aborts(case):
    backends["nvidia"].compiler.make_ptx = make_ptx_or_abort
    sum_of(case.input("x", 8, torch.float32), num_warps=case.choice("num_warps", [1, 2, 8]))
