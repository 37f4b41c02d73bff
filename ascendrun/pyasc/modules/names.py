"""What each of pyasc's modules holds. A name that is listed here and found nowhere is not simulated."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any, cast

from ascendrun import dtypes, lang
from ascendrun.device.declare import families
from ascendrun.device.declare.c_types import Params
from ascendrun.device.declare.classes import CLASSES
from ascendrun.device.declare.table import Call
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import CacheRwMode
from ascendrun.device.library.forms.host_queries import TILINGS
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.pyasc.api import buffers, calls, debugging, host_calls, structs, tensors
from ascendrun.pyasc.compiler import control, jit
from ascendrun.pyasc.modules import exported
from ascendrun.pyasc.values import scalars
from ascendrun.pyasc.values.crossing import face_of
from ascendrun.pyasc.values.missing import missing
from ascendrun.pyasc.values.scalars import Scalar

_L1_MESSAGE_BYTES = {"A2": 128}  # kept for messages between the cores
_TYPES = {
    **{dtype.name: dtype for dtype in dtypes.ALL if dtype is not dtypes.bool_},
    **{"half": dtypes.float16, "float_": dtypes.float32, "double": dtypes.float64, "int_": dtypes.int32},
    **{"bool_": dtypes.int8, "int1": dtypes.bool_, "bit": dtypes.bool_, "void": missing("the type void")},
}


class _DataType(type):
    def __call__(cls, name: str) -> Any:
        return _TYPES.get(name) or dtypes.by_name(name)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, dtypes.DType)


def _on_chip_bytes(memory: str) -> Scalar:
    arch = running_core().soc.arch
    return Scalar(
        arch.memory_bytes[memory] - (_L1_MESSAGE_BYTES.get(arch.name, 0) if memory == "L1" else 0), dtypes.int32
    )


def _property(prop: Callable[[], Scalar]) -> Scalar:
    return prop()


def _ceildiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def _from(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


_RENAMED_STRUCTS = {"QuantConfig": "AscendQuantConfig", "SoftmaxTiling": "SoftMaxTiling"}
_ABSENT_PIPES = {name: missing(f"asc.PipeID.{name}") for name in ("PIPE_MTE4", "PIPE_MTE5", "PIPE_V2")}
_OWN: dict[str, Any] = {
    **_TYPES,
    **_from(lang, "CacheMode DataFormat GlobalAddress HardEvent Hardware RoundMode TPosition Field StructField"),
    "CacheRwMode": CacheRwMode,
    **_from(buffers, "TQue get_tpipe_ptr LocalTensorAuto"),
    **_from(calls, "ascend_is_aic ascend_is_aiv get_data_block_size_in_bytes get_sort_len get_sort_offset"),
    **_from(calls, "data_cache_clean_and_invalid trans_data_to_5hd"),
    **_from(control, "ConstExpr static_assert"),
    **_from(debugging, "printf dump_tensor dump_acc_chk_point"),
    **_from(jit, "jit JITFunction"),
    **_from(scalars, "number Array"),
    **_from(structs, "Struct"),
    **_from(tensors, "BaseTensor GlobalTensor LocalTensor ShapeInfo get_shape_size"),
    **dict.fromkeys(("PlainValue", "RuntimeBool", "RuntimeInt", "RuntimeFloat", "RuntimeNumeric"), Scalar),
    "DataType": _DataType("DataType", (), {}),
    "KnownTypes": SimpleNamespace(**_TYPES),
    "PipeID": type("PipeID", (), {**lang.PipeID.__members__, **_ABSENT_PIPES}),
    "array": scalars.Array,
    "ceildiv": _ceildiv,
    "range": control.Range,
    "static_range": control.StaticRange,
    "property": _property,
    "DEFAULT_C0_SIZE": lambda: Scalar(BLOCK_BYTES, dtypes.int32),
    "ONE_BLK_SIZE": lambda: Scalar(BLOCK_BYTES, dtypes.int16),
    "TOTAL_L1_SIZE": lambda: _on_chip_bytes("L1"),
    "TOTAL_L0C_SIZE": lambda: _on_chip_bytes("L0C"),
}


def _from_table(name: str) -> Any:
    if name in CLASSES:
        return face_of(CLASSES[name])
    found = families.find(name)
    if isinstance(found, Call):
        return calls.row_function(found)
    if found in TILINGS:
        return structs.tiling_type(cast(type, found))
    return structs.params_type(found) if found is not None and issubclass(found, Params) else found


def _not_simulated(module: str, name: str, listed: list[str]) -> Any:
    if name not in listed:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return missing(f"{module}.{name}", exported.feature_of(name))


def _of_matmul(name: str) -> Any:
    """Few programs need the module."""
    is_listed = exported.feature_of(name) == "the Matmul object"
    return vars(import_module("ascendrun.pyasc.api.matmul")).get(name) if is_listed else None


@cache
def language(name: str) -> Any:
    if name in _OWN:
        return _OWN[name]
    if found := _of_matmul(name):
        return found
    found = _from_table("QuantMode_t" if name == "QuantModes" else name)
    return _not_simulated("asc", name, exported.LANGUAGE + exported.INTERNAL) if found is None else found


@cache
def library(name: str) -> Any:
    if found := _of_matmul(name):
        return found
    if name in ("quant", "softmax", "rmsnorm"):
        return getattr(calls, name)
    if name in _RENAMED_STRUCTS:
        return _from_table(_RENAMED_STRUCTS[name])
    found = (families.find(f"adv_{name}") or families.find(name)) if name in exported.LIBRARY else None
    if found is None:
        return _not_simulated("asc.adv", name, exported.LIBRARY)
    if isinstance(found, Call) and name in exported.MATH_OPERANDS:
        return calls.library_function(found, exported.MATH_OPERANDS[name])
    return _from_table(name)


def config(name: str) -> Any:
    return getattr(host_calls, name) if name in exported.CONFIG else _not_simulated("asc.runtime.config", name, [])


def runtime(name: str) -> Any:
    found = getattr(host_calls, name, None) if name in exported.RUNTIME else None
    return found or _not_simulated("asc.lib.runtime", name, exported.RUNTIME)


def host_tiling(name: str) -> Any:
    if name not in exported.HOST_TILING:
        raise AttributeError(f"module 'asc.lib.host' has no attribute {name!r}")
    return getattr(import_module("ascendrun.pyasc.api.host_tiling"), name)  # few programs need it
