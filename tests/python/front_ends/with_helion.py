"""`python with_helion.py EXTRA`: a scatter whose indices run EXTRA elements over."""

import sys

import helion
import helion.language as hl
import torch


@helion.kernel(autotune_effort="none")
def negate(x: torch.Tensor, y: torch.Tensor, places: torch.Tensor) -> None:
    for tile in hl.tile(places.size(0)):
        values = -x[tile]
        y[places[tile]] = values  # the fault


def launch(x, y, count):
    places = torch.tensor([*range(39), count - 1], device="cuda")
    negate(x, y, places)  # the launch


if __name__ == "__main__":
    x = torch.arange(40.0, device="cuda")
    y = torch.zeros_like(x)
    launch(x, y, 40 + int(sys.argv[1]))
    assert torch.equal(y[:39], -x[:39])
    print("ok")
