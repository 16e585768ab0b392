"""`side_streams.py faulty|correct` uses PyTorch's streams, and Triton's dependent launch."""

import sys

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait

IS_CORRECT = sys.argv[1] == "correct"
main, side = torch.cuda.current_stream(), torch.cuda.Stream()


@triton.jit
def produce(x, y, BLOCK: tl.constexpr):
    gdc_launch_dependents()
    i = tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i) + 1)  # produces


@triton.jit
def consume(y, z, BLOCK: tl.constexpr, WAITS: tl.constexpr):
    if WAITS:
        gdc_wait()
    i = tl.arange(0, BLOCK)
    tl.store(z + i, tl.load(y + i))  # consumes


def dependent_launch():
    x, y, z = (torch.ones(128, device="cuda") for _ in range(3))
    produce[(1,)](x, y, 128)
    consume[(1,)](y, z, 128, IS_CORRECT, launch_pdl=True)


def result_of_a_side_stream():
    x, y = (torch.ones(128, device="cuda") for _ in range(2))
    side.wait_stream(main)
    with torch.cuda.stream(side):
        produce[(1,)](x, y, 128)
    unrelated = x * 2
    resized = torch.add(x, x, out=torch.empty(0, device="cuda"))
    del unrelated, resized  # neither an operator nor a free may count as a wait
    if IS_CORRECT:
        main.wait_stream(side)
    return y.sum()  # uses the result


def tensor_that_dies_in_use():
    x = torch.ones(300, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        total = x.sum()  # still reads
    if IS_CORRECT:
        x.record_stream(side)
    del x
    return total, torch.zeros(300, device="cuda")  # takes the memory


def halves_on_two_streams():
    table = torch.zeros(8, 16, device="cuda")
    rows = torch.arange(8, device="cuda")
    side.wait_stream(main)
    for stream in (main, side):
        with torch.cuda.stream(stream):
            table.fill_(3)
    main.wait_stream(side)
    side.wait_stream(main)
    for stream, half in ((main, slice(0, 8)), (side, slice(8, 16))):
        with torch.cuda.stream(stream):
            table[:, half] += 1
    main.wait_stream(side)
    side.wait_stream(main)
    for stream, half in ((main, rows[:4]), (side, rows[4:])):
        with torch.cuda.stream(stream):
            table[half] = 2
    with torch.cuda.stream(side):
        assert table[7, 0].item() == 2  # this waits for the side stream
    assert table.sum() == 2 * table.numel()


def rows_by_index():
    table = torch.zeros(8, 16, device="cuda")
    low, high = torch.arange(8, device="cuda").split(4)
    side.wait_stream(main)
    with torch.cuda.stream(side):
        table.index_fill_(0, low, 1)  # fills rows
    return table, table.index_select(0, high if IS_CORRECT else low)  # picks rows


def table_with_low_rows_in_use(columns):
    """Also gives the rows that the main stream goes on to use, as an index."""
    table = torch.zeros(8, columns, device="cuda")
    low, high = torch.arange(8, device="cuda").split(4)
    side.wait_stream(main)
    with torch.cuda.stream(side):
        table[:4] = 1  # fills the low rows
    return table, high if IS_CORRECT else low


def rows_of_a_large_table():
    table, rows = table_with_low_rows_in_use(600_000)
    return table, table.index_select(0, rows)  # picks from a large table


def scores_of_targets():
    table, rows = table_with_low_rows_in_use(3)
    return table, torch.nn.functional.nll_loss(table.t(), rows[:3])  # reads scores


def copy_with_rows_replaced():
    table, rows = table_with_low_rows_in_use(16)
    others = (7 - rows)[:, None].expand(4, 16)
    return table, table.scatter(0, others, 5.0)  # keeps rows


def copy_with_a_mask():
    table, rows = table_with_low_rows_in_use(16)
    others = torch.ones(8, dtype=torch.bool, device="cuda").index_fill_(0, rows, False)
    if IS_CORRECT:
        main.wait_stream(side)  # it copies the whole tensor first
    return table, table.masked_fill(others[:, None], 5.0)  # masks rows


def pinned_memory_as_a_stage():
    stage, first = torch.zeros(128).pin_memory(), torch.ones(128, device="cuda")
    stage.copy_(first, non_blocking=True)  # fills the stage
    second = stage.to("cuda", non_blocking=True)
    with torch.cuda.stream(side):
        if IS_CORRECT:
            side.wait_stream(main)
        third = stage.to("cuda", non_blocking=True)  # uploads the stage
    torch.cuda.synchronize()
    return second, third


def training_with_a_prefetch_and_a_branch():
    left, right, head = (torch.nn.Linear(16, 16, device="cuda") for _ in range(3))
    weights = [weight for layer in (left, right, head) for weight in layer.parameters()]
    optimizer = torch.optim.AdamW(weights)
    for _ in range(3):
        with torch.cuda.stream(side):
            batch = torch.randn(16, 16).pin_memory().to("cuda", non_blocking=True)
        main.wait_stream(side)
        batch.record_stream(main)
        side.wait_stream(main)
        with torch.cuda.stream(side):
            branch = right(batch).relu()
        trunk = left(batch).relu()
        main.wait_stream(side)
        branch.record_stream(main)
        optimizer.zero_grad()
        head(trunk + branch).square().mean().backward()
        optimizer.step()


for step in (
    dependent_launch,
    result_of_a_side_stream,
    tensor_that_dies_in_use,
    halves_on_two_streams,
    rows_by_index,
    rows_of_a_large_table,
    scores_of_targets,
    copy_with_rows_replaced,
    copy_with_a_mask,
    pinned_memory_as_a_stage,
    training_with_a_prefetch_and_a_branch,
):
    step()
    torch.cuda.synchronize()
print("done")
