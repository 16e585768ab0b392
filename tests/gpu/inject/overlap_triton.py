"""Whether Triton's dependent launch overlaps its primary, as a program and as a harness."""

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_launch_dependents, globaltimer

PATIENCE_NANOSECONDS = tl.constexpr(500_000_000)


@triton.jit
def meet(arrived, seen):
    gdc_launch_dependents()
    count = tl.atomic_add(arrived, 1) + 1
    start = globaltimer()
    while (count < 2) & (globaltimer() - start < PATIENCE_NANOSECONDS):
        count = tl.atomic_add(arrived, 0)
    tl.store(seen, count)


def overlaps(arrived):
    first, dying = (torch.empty(1, dtype=torch.int32, device="cuda") for _ in range(2))
    meet[(1,)](arrived, first, launch_pdl=True)
    del dying
    second = torch.empty_like(first)
    meet[(1,)](arrived, second, launch_pdl=True)
    return first.item() == 2


if __name__ == "__main__":
    print([overlaps(torch.zeros(1, dtype=torch.int32, device="cuda")) for _ in range(3)])
else:
    import tilefuzz

    @tilefuzz.target
    def test_overlap(case):
        assert overlaps(torch.zeros(case.size("n", 1, 8), dtype=torch.int32, device="cuda"))
