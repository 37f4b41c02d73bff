"""pyasc's Matmul object, and the functions that make its configuration."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from inspect import Parameter, Signature
from itertools import count
from types import SimpleNamespace
from typing import Any

from ascendrun.device.matmul import config, matmul_object
from ascendrun.device.matmul.config import BatchMode, IterateOrder, LayoutMode, ScheduleType
from ascendrun.dtypes import int32
from ascendrun.pyasc.values.crossing import Handle, core_state, lift, lower, on_device
from ascendrun.pyasc.values.missing import refuse
from ascendrun.pyasc.values.scalars import Scalar, warn

MatmulType = config.MatmulType
MatmulConfigMode = IntEnum("MatmulConfigMode", "CONFIG_NORM CONFIG_MDL CONFIG_SPECIALMDL CONFIG_IBSHARE")
MatmulPolicy = IntEnum(
    "MatmulPolicy", "MatmulPolicy TrianUpperMatmulPolicy TrianLowerMatmulPolicy NBuffer33MatmulPolicy", start=0
)


class IterateMode(IntEnum):
    ITERATE_MODE_NORMAL = 1
    ITERATE_MODE_ALL = 2
    ITERATE_MODE_BATCH = 4
    ITERATE_MODE_N_BATCH = 8
    ITERATE_MODE_DEFAULT = 0xFF


def MatmulConfig(*args: Any, **fields: Any) -> config.MatmulConfig:
    given = {name: lower(value) for name, value in fields.items()}
    defaults: dict[str, Any] = {"do_norm": True, "batch_mode": BatchMode.BATCH_LESS_THAN_L1}
    in_order = dict(zip(vars(config.MatmulConfig()), map(lower, args), strict=False))
    return config.MatmulConfig(**defaults | in_order | given)


class Matmul(Handle):
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: config.MatmulConfig | None = None,
        matmul_policy: int = 0,
    ) -> None:
        if matmul_policy:
            warn("pyasc does not pass matmul_policy on, so the whole product is computed", "leave it out")
        types = a, b, c, (bias or c)._replace(is_trans=False, layout=LayoutMode.NONE)
        is_served = not core_state().is_cube_only
        self.on_core = on_device(matmul_object.Matmul, *types, matmul_config or MatmulConfig(), is_served=is_served)

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Most calls have the device's parameters."""
        if name.startswith("_") or not hasattr(matmul_object.Matmul, name):
            raise AttributeError(f"a Matmul has no {name!r}")
        return lambda *args, **kwargs: on_device(getattr(self.on_core, name), *args, **kwargs)

    def iterate(self, en_partial_sum: Any = False, sync: Any = True, local_c_matrix: Any = None) -> Iterator[Scalar]:
        """`with matmul.iterate() as count` is a loop over the tiles."""
        for number in count():
            if not on_device(self.on_core.iterate, en_partial_sum, sync, local_c_matrix):
                return
            yield Scalar(number, int32)

    def get_tensor_c(self, *args: Any, **kwargs: Any) -> Any:
        if "tensor" in kwargs or (args and isinstance(args[0], Handle)):
            return on_device(self.on_core.get_tensor_c, *args, **kwargs)
        return lift(on_device(self.on_core.next_tensor_c))

    def get_batch_tensor_c(self, *args: Any, tensor: Any = None, **kwargs: Any) -> Any:
        if args and isinstance(args[0], Handle):
            tensor, args = args[0], args[1:]
        counts = dict(zip(("batch_a", "batch_b"), args, strict=False)) | kwargs
        return lift(on_device(self.on_core.get_batch_tensor_c, counts["batch_a"], counts["batch_b"], tensor))

    def iterate_batch(self, tensor: Any, *args: Any, **kwargs: Any) -> None:
        """On a cube core the second and third arguments are the partial sum and the atomic mode, not the counts."""
        if self.on_core.is_served or "batch_a" in kwargs:
            on_device(self.on_core.iterate_batch, tensor, *args, **kwargs)
        else:
            leading = dict(zip(("en_partial_sum", "en_atomic"), args, strict=False))
            on_device(self.on_core.iterate_batch, tensor, None, None, *args[2:], **leading, **kwargs)

    def set_self_define_data(self, data_ptr: Any) -> None:
        """Only callbacks read it, and pyasc has none."""

    def set_user_def_info(self, tiling_ptr: Any) -> None:
        on_device(self.on_core.set_user_def_info, 0)

    def get_offset_c(self) -> None:
        refuse("get_offset_c, which the vendor's library does not implement either,")


def register_matmul(pipe: Any, workspace: Any, matmul: Matmul, tiling: Any = None) -> None:
    on_device(matmul_object.register_matmul, pipe, workspace, matmul, tiling)


def _function_of(make: Callable[..., Any], required: str = "", /, **defaults: Any) -> Callable[..., Any]:
    """A function of these parameters, which hands them to `make` by name."""
    kind = Parameter.POSITIONAL_OR_KEYWORD
    optional = [Parameter(name, kind, default=value) for name, value in defaults.items()]
    signature = Signature([*(Parameter(name, kind) for name in required.split()), *optional])

    def function(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        return make(**defaults | {name: value for name, value in given.items() if value is not None})

    return function


_FIELDS = {
    **{"intrinsics_limit": "intrinsics_check", "batch_loop": "is_n_batch", "bmm_mode": "batch_mode"},
    **{"is_vec_nd2_nz": "en_vec_nd2nz", "is_msg_reuse": "enable_reuse", "is_double_cache": "enable_double_cache"},
    "do_mte2_pre_load": "do_mte2_preload",
}


def _config(**given: Any) -> config.MatmulConfig:
    """Whatever their names, pyasc's functions all leave the schedule at Norm."""
    return MatmulConfig(**{_FIELDS.get(name, name): value for name, value in given.items()})


_COMMON: dict[str, Any] = {"intrinsics_limit": False, "batch_loop": False}
_IN_L1: dict[str, Any] = {"bmm_mode": BatchMode.BATCH_LESS_THAN_L1}
_QUANT: dict[str, Any] = {"is_vec_nd2_nz": False, "is_per_tensor": False, "has_anti_quant_offset": False}
_BASICS, _SINGLES = "basic_m basic_n basic_k", "single_core_m single_core_n single_core_k"

get_basic_config = _function_of(_config, _BASICS, **_COMMON, **_IN_L1)
get_special_basic_config = _function_of(_config, f"{_BASICS} {_SINGLES} step_m step_n", **_COMMON, **_IN_L1)
get_ib_share_norm_config = _function_of(
    _config, **_COMMON, is_vec_nd2_nz=False, **_IN_L1, is_double_cache=False, en_unit_flag=True
)
get_normal_config = _function_of(
    _config,
    **_COMMON,
    is_vec_nd2_nz=False,
    **_IN_L1,
    is_msg_reuse=True,
    iterate_order=IterateOrder.ORDER_M,
    schedule_type=ScheduleType.INNER_PRODUCT,
    en_unit_flag=True,
)
get_special_mdl_config = _function_of(_config, **_COMMON, do_mte2_pre_load=0, **_QUANT)
get_mdl_config = _function_of(
    _config,
    **_COMMON,
    do_mte2_preload=0,
    **_QUANT,
    en_unit_flag=False,
    is_msg_reuse=True,
    enable_ub_reuse=True,
    enable_l1_cache_ub=False,
    enable_mix_dual_master=False,
    enable_kdim_reorder_load=False,
)


class _Parts(SimpleNamespace):
    """Only get_mm_config takes these, and it does not look into them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)


MatmulShapeParams = MatmulQuantParams = MatmulBatchParams = MatmulFuncParams = _Parts


def get_mm_config(*args: Any, **kwargs: Any) -> config.MatmulConfig:
    if args or kwargs:
        warn("pyasc's get_mm_config ignores its arguments", "set the fields of a MatmulConfig instead")
    return MatmulConfig(is_bias_batch=False, iterate_order=IterateOrder.ORDER_M, enable_reuse=False)
