"""Sizes that are refused before anything is allocated."""

from ascendrun.device.soc import GIB, MAX_BLOCKS
from ascendrun.errors import BadInput

MAX_TENSOR_BYTES = 2 * GIB
MAX_DIMENSIONS = 32


def check_bytes(nbytes: int, label: str) -> None:
    if nbytes > MAX_TENSOR_BYTES:
        raise BadInput(f"{label} needs {nbytes} bytes; the limit for a tensor is {MAX_TENSOR_BYTES} (2 GiB)")


def check_shape(shape: tuple[int, ...], itemsize: int, label: str) -> None:
    if len(shape) > MAX_DIMENSIONS:
        raise BadInput(f"{label} has {len(shape)} dimensions; the limit is {MAX_DIMENSIONS}")
    nbytes = itemsize
    for extent in shape:
        if extent < 0:
            raise BadInput(f"{label} has a negative dimension: {list(shape)}")
        nbytes *= max(extent, 1)  # an empty tensor with huge other dimensions overflows numpy too
    check_bytes(nbytes, label)


def check_blocks(blocks: int) -> None:
    if isinstance(blocks, str):
        raise BadInput(f"blocks must be a number, not the text {blocks!r}")
    if not 1 <= blocks <= MAX_BLOCKS:
        raise BadInput(f"a launch takes 1 to {MAX_BLOCKS} blocks, not {blocks}")
