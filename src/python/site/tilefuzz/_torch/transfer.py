"""Moves the elements of a tensor between the device and the host, with no kernel."""

import math

import torch

from tilefuzz._core import cuda, engine, running
from tilefuzz._core.process import on_cpu_device

# A tensor whose gaps take more than this, as those of a sparse buffer do, moves piece by piece.
_MOST_GAP_BYTES = 1 << 22
_MOST_RUNS = 4096


def span_bytes(shape: tuple[int, ...], strides: tuple[int, ...], element_bytes: int) -> int:
    if 0 in shape:
        return 0
    last = sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    return (last + 1) * element_bytes


def _span_of(tensor: torch.Tensor) -> int:
    return span_bytes(tuple(tensor.shape), tensor.stride(), tensor.element_size())


def _is_in_buffer(tensor: torch.Tensor) -> bool:
    """Only the engine may touch the gaps of a buffer."""
    case = running.case
    return case is not None and tensor.untyped_storage().data_ptr() in case.buffer_addresses


def _dimension_to_split(tensor: torch.Tensor) -> int | None:
    if _span_of(tensor) - tensor.nbytes <= _MOST_GAP_BYTES or not _is_in_buffer(tensor):
        return None
    return max(range(tensor.dim()), key=lambda i: tensor.stride(i) * (tensor.size(i) > 1))


def runs_of(tensor: torch.Tensor) -> list[tuple[int, int]] | None:
    """The offset and size in bytes of each stretch without a gap, unless they are too many."""
    outer = sorted(zip(tensor.stride(), tensor.shape, strict=True))
    length = 1
    while outer and outer[0][0] <= length:
        stride, extent = outer.pop(0)
        length += (extent - 1) * stride
    if math.prod(extent for _, extent in outer) > _MOST_RUNS:
        return None
    offsets = [0]
    for stride, extent in outer:
        offsets = [offset + i * stride for offset in offsets for i in range(extent)]
    return [(offset * tensor.itemsize, length * tensor.itemsize) for offset in offsets]


def _with_signs_of(model: torch.Tensor, tensor: torch.Tensor) -> torch.Tensor:
    torch._C._set_conj(tensor, model.is_conj())
    torch._C._set_neg(tensor, model.is_neg())
    return tensor


def download(tensor: torch.Tensor) -> torch.Tensor:
    """A CPU tensor with the same elements."""
    if (dimension := _dimension_to_split(tensor)) is not None:
        return torch.stack([download(part) for part in tensor.unbind(dimension)], dimension)
    host = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")
    _move("read_device", tensor, host)
    return _with_signs_of(tensor, host)


def upload(host: torch.Tensor, tensor: torch.Tensor) -> None:
    """Writes the elements of a CPU tensor to a device tensor of the same shape and type."""
    if (dimension := _dimension_to_split(tensor)) is not None:
        for parts in zip(host.unbind(dimension), tensor.unbind(dimension), strict=True):
            upload(*parts)
    elif host.stride() == tensor.stride() and _span_of(tensor) <= tensor.nbytes:
        _move("write_device", tensor, host)
    else:  # The gaps must keep their bytes, and on the cpu device stay marked as unwritten.
        runs = runs_of(tensor) if on_cpu_device() else None
        _move("write_device", tensor, download(tensor).copy_(host), runs)


def to_device(host: torch.Tensor, device: torch.device) -> torch.Tensor:
    tensor = torch.empty_strided(host.shape, host.stride(), dtype=host.dtype, device=device)
    _move("write_device", tensor, host)
    return _with_signs_of(host, tensor)


def _move(
    request: str,
    tensor: torch.Tensor,
    host: torch.Tensor,
    runs: list[tuple[int, int]] | None = None,
) -> None:
    if tensor.numel() == 0:
        return
    start, host_start, is_in_buffer = tensor.data_ptr(), host.data_ptr(), _is_in_buffer(tensor)
    for offset, size_bytes in runs or [(0, _span_of(tensor))]:
        address, host_address = start + offset, host_start + offset
        if on_cpu_device() and (tensor.is_cuda or tensor.is_pinned()):
            sides = (host_address, address) if request == "read_device" else (address, host_address)
            cuda.move_operand(*sides, size_bytes, torch.cuda.current_stream().cuda_stream)
        elif is_in_buffer:
            engine.call(request, address=address, host_address=host_address, size_bytes=size_bytes)
        elif request == "read_device":
            cuda.copy(host_address, address, size_bytes)
        else:
            cuda.copy(address, host_address, size_bytes)
