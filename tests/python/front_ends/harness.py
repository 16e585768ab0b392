"""Fuzzes the `launch` of the program that FRONT_END names."""

import importlib
import os

import torch

import tilefuzz

program = importlib.import_module(f"with_{os.environ['FRONT_END']}")


@tilefuzz.target
def test_negate(case: tilefuzz.Case) -> None:
    x = case.input("x", 40, torch.float32)
    y = case.output("y", 40, torch.float32)
    program.launch(x, y, case.choice("count", [40, 41]))
    case.expect_equal(y, -case.host(x))
