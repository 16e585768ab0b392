"""A Gluon kernel that fills one more stage than its ring has, and so writes to the next tile."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

import tilefuzz


@gluon.jit
def staged_sum_kernel(x, out, stages):
    layout: gl.constexpr = gl.BlockedLayout([1], [32], [1], [0])
    shared: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [0])
    offsets = gl.arange(0, 32, layout)
    ring = gl.allocate_shared_memory(gl.float32, [2, 32], shared)
    total = gl.allocate_shared_memory(gl.float32, [32], shared, gl.zeros([32], gl.float32, layout))
    for stage in range(stages):
        ring.index(stage).store(gl.load(x + stage * 32 + offsets))  # the fault
        total.store(total.load(layout) + ring.index(stage).load(layout))
    gl.store(out + offsets, total.load(layout))


@tilefuzz.target(expect=("out-of-bounds", "shared"), needs_arch="sm_80")
def test_tile_overrun(case: tilefuzz.Case) -> None:
    stages = case.size("stages", 1, 3)
    x = case.input("x", (stages, 32), torch.float32)
    out = case.output("out", 32, torch.float32)
    staged_sum_kernel[(1,)](x, out, stages, num_warps=1)
    case.expect_close(out, x.sum(dim=0))
