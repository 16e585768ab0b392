import extension
import torch

import tilefuzz

negate = extension.load()


@tilefuzz.target
def test_extension(case):
    n = case.size("n", 1, 200)
    x = case.input("x", n, torch.float32)
    case.expect_equal(negate(x, int(n > 100)), -x)
