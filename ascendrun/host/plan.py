"""From an operator and the shapes of its inputs to the launches that compute it. No data is needed."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from ascendrun import dtypes
from ascendrun.device.soc import DEFAULT_SOC, Soc
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.ops import Attribute, Case, Kernel, Launch, Operator, Tensor
from ascendrun.ops.case import Shape
from ascendrun.ops.limits import check_blocks, check_bytes, check_shape


class Settings(NamedTuple):
    """What the user chose. None leaves the choice to the operator or the data."""

    kernel: str | None = None
    dtype: DType | None = None
    soc: Soc = DEFAULT_SOC
    blocks: int | None = None
    attributes: Mapping[str, Any] = {}  # only those that were given


class Plan(NamedTuple):
    operator: Operator
    kernel: Kernel
    case: Case
    output: Tensor
    launches: Sequence[Launch]


def make_plan(
    operator: Operator,
    settings: Settings,
    inputs: Sequence[Tensor],
    metadata: Mapping[str, Any] | None = None,
) -> Plan:
    kernel = choose_kernel(operator, settings)
    dtype = _choose_dtype(operator, settings, inputs)
    for declared, tensor in zip(operator.inputs, inputs, strict=True):
        wanted = declared.dtype or dtype
        if tensor.dtype is not wanted:
            raise BadInput(f"{tensor.label} is {tensor.dtype.short_name}, but must be {wanted.short_name}")
        check_shape(tensor.shape, wanted.itemsize, tensor.label)
    cores = kernel.cores(settings.soc) if settings.blocks is None else settings.blocks
    check_blocks(cores)
    case = Case(dtype, tuple(inputs), resolve_attributes(operator, settings), settings.soc, cores, metadata or {})
    output = operator.output(case)
    check_shape(output.shape, output.dtype.itemsize, output.label)
    tiled = kernel.tiling(case)
    launches = [tiled] if isinstance(tiled, Launch) else tiled
    for launch in launches:
        _check_launch(launch)
    return Plan(operator, kernel, case, output, launches)


def plan_for_arrays(operator: Operator, settings: Settings, arrays: Sequence[Array]) -> Plan:
    if len(arrays) != len(operator.inputs):
        raise BadInput(f"{operator.name} takes {len(operator.inputs)} inputs, not {len(arrays)}")
    pairs = zip(operator.inputs, arrays, strict=True)
    inputs = [Tensor(dtypes.from_numpy(array.dtype), array.shape, spec.name) for spec, array in pairs]
    return make_plan(operator, settings, inputs)


def plan_for_shape(operator: Operator, settings: Settings, shape: Shape) -> Plan:
    dtype = _choose_dtype(operator, settings, ())
    pairs = zip(operator.inputs, input_shapes(operator, settings, shape), strict=True)
    inputs = [Tensor(spec.dtype or dtype, extents, f"input {spec.name}") for spec, extents in pairs]
    return make_plan(operator, settings, inputs)


def input_shapes(operator: Operator, settings: Settings, shape: Shape) -> list[Shape]:
    """What `--shape` means for each input."""
    attrs = resolve_attributes(operator, settings)
    return [spec.shape(shape, attrs) if spec.shape else shape for spec in operator.inputs]


def replay_tiling(plan: Plan, data: bytes, blocks: int | None) -> Plan:
    """The plan with a saved struct in place of its own. `blocks` is the count that the user asked for."""
    generated = only_launch(plan)
    assert generated.tiling is not None
    struct_type = type(generated.tiling)
    if len(data) != struct_type.size():
        raise BadInput(f"{len(data)} bytes, but the {plan.kernel.name} kernel's struct has {struct_type.size()}")
    struct = struct_type.unpack(data)
    launch = plan.kernel.replay(plan.case, struct) if plan.kernel.replay else generated._replace(tiling=struct)
    _check_launch(launch)
    if blocks is not None and launch.blocks not in (blocks, generated.blocks):
        raise BadInput(f"made for {launch.blocks} blocks, but --blocks says {blocks}")
    return plan._replace(launches=[launch])


def only_launch(plan: Plan) -> Launch:
    """The launch whose struct a tiling file stands for."""
    if len(plan.launches) != 1:
        raise BadInput(f"a tiling file holds one struct, but this case takes {len(plan.launches)} launches")
    if plan.launches[0].tiling is None:
        raise BadInput(f"{plan.operator.name} has no tiling struct")
    return plan.launches[0]


def choose_kernel(operator: Operator, settings: Settings) -> Kernel:
    for kernel in operator.kernels:
        if settings.kernel in (None, kernel.name):
            return kernel
    names = ", ".join(kernel.name for kernel in operator.kernels)
    raise BadInput(f"{operator.name} has no kernel {settings.kernel}; choose one of {names}")


def allowed_dtypes(operator: Operator, settings: Settings) -> Sequence[DType]:
    return choose_kernel(operator, settings).dtypes or operator.dtypes


def check_dtype(operator: Operator, settings: Settings, dtype: DType, source: str) -> None:
    allowed = allowed_dtypes(operator, settings)
    if dtype not in allowed:
        kernel = choose_kernel(operator, settings)
        taker = f"the {kernel.name} kernel" if kernel.dtypes else operator.name
        names = ", ".join(each.short_name for each in allowed)
        raise BadInput(f"{source} says {dtype.short_name}, but {taker} takes only {names}")


def _choose_dtype(operator: Operator, settings: Settings, inputs: Sequence[Tensor]) -> DType:
    claims = [(settings.dtype, "--dtype")] if settings.dtype else []
    pairs = zip(operator.inputs, inputs, strict=False)
    claims += [(tensor.dtype, tensor.label) for spec, tensor in pairs if spec.dtype is None]
    if claims:
        check_dtype(operator, settings, *claims[0])
        return claims[0][0]
    allowed = allowed_dtypes(operator, settings)
    return dtypes.float32 if dtypes.float32 in allowed else allowed[0]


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
        if value is not None or not partial:
            _check_attribute(attributes[name], value)
    return SimpleNamespace(**values)


def _check_attribute(attribute: Attribute, value: Any) -> None:
    if value is None:
        if attribute.required:
            raise BadInput(f"{attribute.option} is required")
        return
    # Written with `not`, so that NaN fails too.
    if attribute.minimum is not None and not value >= attribute.minimum:
        raise BadInput(f"{attribute.option} must be at least {attribute.minimum}, not {value}")
    if attribute.maximum is not None and not value <= attribute.maximum:
        raise BadInput(f"{attribute.option} must be at most {attribute.maximum}, not {value}")
    is_tensor = attribute.or_tensor and not isinstance(value, str)
    if attribute.choices and not is_tensor and value not in attribute.choices:
        raise BadInput(f"{attribute.option} must be one of {', '.join(attribute.choices)}, not {value}")


def _check_launch(launch: Launch) -> None:
    check_blocks(launch.blocks)
    check_bytes(launch.workspace_bytes or 0, "the workspace")
