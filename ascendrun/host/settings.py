"""What the user chose for a run, and the kernel, attributes and shapes that follow from it."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ascendrun.device.soc import DEFAULT_SOC, Soc
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.ops import Attribute, Input, Kernel, Operator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.signature import as_shapes
from ascendrun.ops._spec.values import Values

_ITEM_TYPES: dict[type, Any] = {int: Integral, float: Real, bool: bool, str: str}


class Settings(NamedTuple):
    """None leaves the choice to the operator or the data."""

    kernel: str | None = None
    dtype: DType | None = None
    soc: Soc = DEFAULT_SOC
    blocks: int | None = None
    attributes: Mapping[str, Any] = {}  # only those that were given
    tensor_types: Mapping[str, DType] = {}  # of single inputs and outputs, by name
    shape: Shape | None = None
    tensor_shapes: Mapping[str, Sequence[Shape]] = {}  # by name; a tensor list has several
    values: Mapping[str, Values] = {}  # what random inputs are drawn from, by name


def choose_kernel(operator: Operator, settings: Settings) -> Kernel:
    for kernel in operator.kernels:
        if settings.kernel in (None, kernel.name):
            return kernel
    names = ", ".join(kernel.name for kernel in operator.kernels)
    raise BadInput(f"{operator.name} has no kernel {settings.kernel}; choose one of {names}")


def derived_shapes(operator: Operator, settings: Settings, spec: Input, shape: Shape) -> list[Shape]:
    """What a bare `--shape` means for this input."""
    return as_shapes(spec.shape(shape, resolve_attributes(operator, settings))) if spec.shape else [shape]


def given_shapes(operator: Operator, settings: Settings, spec: Input) -> Sequence[Shape]:
    """The input's own, or for a required input those of the bare `--shape`. Empty if nothing was said."""
    if spec.name in settings.tensor_shapes:
        return settings.tensor_shapes[spec.name]
    return [] if spec.optional or settings.shape is None else derived_shapes(operator, settings, spec, settings.shape)


def resolve_attributes(operator: Operator, settings: Settings, *, partial: bool = False) -> SimpleNamespace:
    """Every attribute's value. If `partial`, required ones may still be missing."""
    kernel = choose_kernel(operator, settings)
    attributes = {attribute.name: attribute for attribute in (*operator.attributes, *kernel.attributes)}
    for name in settings.attributes:
        if name not in operator.all_attributes:
            raise BadInput(f"{operator.name} has no attribute {name}")
        if name not in attributes:
            raise BadInput(f"{operator.all_attributes[name].option} does not apply to the {kernel.name} kernel")
    values = {name: settings.attributes.get(name, each.default) for name, each in attributes.items()}
    for name, value in values.items():
        attribute = attributes[name]
        if value is None:
            if attribute.required and not partial:
                raise BadInput(f"{attribute.option} is required")
        elif attribute.is_list:
            values[name] = _checked_list(attribute, value)
        else:
            _check_limits(attribute, value)
    return SimpleNamespace(**values)


def _checked_list(attribute: Attribute, value: Any) -> tuple[Any, ...]:
    kind = attribute.item_kind
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not (isinstance(items, list | tuple) and all(isinstance(item, _ITEM_TYPES[kind]) for item in items)):
        raise BadInput(f"{attribute.name} must be a list of {kind.__name__}, not {value!r}")
    for item in items:
        _check_limits(attribute, item)
    return tuple(map(kind, items))


def _check_limits(attribute: Attribute, value: Any) -> None:
    # Written with `not`, so that NaN fails too.
    if attribute.minimum is not None and not value >= attribute.minimum:
        raise BadInput(f"{attribute.option} must be at least {attribute.minimum}, not {value}")
    if attribute.maximum is not None and not value <= attribute.maximum:
        raise BadInput(f"{attribute.option} must be at most {attribute.maximum}, not {value}")
    is_tensor = attribute.or_tensor and not isinstance(value, str)
    if attribute.choices and not is_tensor and value not in attribute.choices:
        raise BadInput(f"{attribute.option} must be one of {', '.join(map(str, attribute.choices))}, not {value}")
