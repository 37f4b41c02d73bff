"""From what a user's function returned to an array for each output."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.reference import OtherSize
from ascendrun.ops import Case, Operator, Tensor
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Group, members
from ascendrun.ops._spec.signature import outputs_of
from ascendrun.runtime.arrays import as_array


def flattened(value: Any) -> list[Any]:
    return [item for part in value for item in flattened(part)] if isinstance(value, list | tuple) else [value]


def checked_results(groups: Sequence[Any], operator: Operator, case: Case, caller: str) -> list[Group[Any]]:
    """`groups` has an entry for each output; None leaves one out. `caller` starts each message."""
    specs = outputs_of(operator)
    if len(groups) != len(specs):
        wanted = f"one for each of {', '.join(spec.name for spec in specs)}" if len(specs) > 1 else "one"
        raise BrokenOperator(f"{caller} must return {wanted}, but the number of its results is {len(groups)}")
    results: list[Group[Any]] = []
    for spec, tensors, group in zip(specs, case.outputs, groups, strict=True):
        name = spec.name
        if not isinstance(tensors, list):
            results.append(tensors and _result(group, tensors, name, caller, spec.is_shaped_by_kernel))
            continue
        items = [None] * len(tensors) if group is None else flattened(group)
        if len(items) != len(tensors):
            raise BrokenOperator(f"{caller} returns {len(items)} tensors for the list {name}, not {len(tensors)}")
        results.append([_result(item, tensors[at], f"{name}[{at}]", caller) for at, item in enumerate(items)])
    if all(result is None for result in members(*results)):
        raise BrokenOperator(f"{caller} returns None, so there is nothing to compare with")
    return results


def real_array(value: Any, name: str, caller: str) -> Array:
    try:
        array = np.asarray(value) if isinstance(value, np.generic | int | float) else as_array(value)
    except BadInput as error:
        raise BrokenOperator(f"{caller}, for {name}: {error}") from None
    if array is None or array.dtype.kind not in "biufV" or not np.can_cast(array.dtype, np.float64, "same_kind"):
        what = type(value).__name__ if array is None else f"an array of {array.dtype}"
        raise BrokenOperator(f"{caller} must return an array of real numbers for {name}, not {what}")
    return array


def _result(value: Any, tensor: Tensor, name: str, caller: str, has_any_size: bool = False) -> Array | None:
    if value is None:
        return None
    array = real_array(value, name, caller)
    if array.size != tensor.size and not has_any_size:
        error = OtherSize(f"{caller} returns the shape {list(array.shape)} for {name}, which is {tensor}")
        error.output, error.shape = name, array.shape
        raise error
    if tensor.dtype.is_float() and array.dtype != tensor.dtype.numpy:
        # A wider result keeps its digits, but what the output's type cannot hold is infinite there.
        narrowed = array.astype(tensor.dtype.numpy).astype(np.float64)
        array = np.where(np.isinf(narrowed), narrowed, array.astype(np.float64))
    return array
