"""numpy arrays and torch tensors as one kind of thing. torch is never imported."""

import sys
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput


def is_torch_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    return torch is not None and isinstance(value, torch.Tensor)


def as_array(value: Any) -> Array | None:
    """A numpy array over the memory of an array or a torch tensor; None for anything else."""
    if isinstance(value, np.ndarray):
        return value
    if not is_torch_tensor(value):
        return None
    torch = sys.modules["torch"]
    try:
        is_bf16 = value.dtype is torch.bfloat16
        array: Array = (value.detach().view(torch.int16) if is_bf16 else value.detach()).numpy()
    except (TypeError, RuntimeError) as error:
        raise BadInput(f"only plain torch tensors on the CPU can be passed: {error}") from None
    return array.view(dtypes.bfloat16.numpy) if is_bf16 else array


def as_torch(array: Array) -> Any:
    torch = sys.modules["torch"]
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
