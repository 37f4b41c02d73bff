"""The kernel language, in pyasc's spelling: `from ascendrun import lang as asc`.

Calls, parameter structs and their enums come from the instruction table when they are first named. The
stub beside this file lists them.
"""

from importlib import import_module
from typing import Any

from ascendrun.device.declare import families
from ascendrun.device.declare.c_types import API_TYPES
from ascendrun.device.declare.table import CALLS, HOST_FUNCTIONS, load_families
from ascendrun.device.enums import CacheMode, DataFormat, HardEvent, Hardware, KernelType, PipeID, RoundMode, TPosition
from ascendrun.device.memory.tensors import GlobalAddress, GlobalTensor
from ascendrun.device.objects.allocator import LocalMemAllocator
from ascendrun.device.objects.groups.barrier import GroupBarrier
from ascendrun.device.objects.pools import TBufPool
from ascendrun.device.objects.que_sync import TQueSync
from ascendrun.device.objects.queues import TQue, TQueBind
from ascendrun.device.objects.tbuf import TBuf
from ascendrun.device.objects.tensor_list import ListTensorDesc, TensorDesc
from ascendrun.device.objects.tpipe import TPipe
from ascendrun.dtypes import DType as DataType
from ascendrun.dtypes import (
    bfloat16,
    bool_,
    float16,
    float32,
    float64,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ascendrun.lang.calls import python_function
from ascendrun.lang.helpers import (
    ConstExpr,
    LocalTensor,
    ceildiv,
    get_data_block_size_in_bytes,
    is_cube_core,
)
from ascendrun.lang.jit import JitFunction, jit
from ascendrun.lang.struct import Field, Struct, StructField

half = float16
get_tpipe_ptr = python_function(CALLS["get_tpipe_ptr"])
pop_stack_buffer = python_function(CALLS["pop_stack_buffer"])
# Imported when they are first named, from these modules.
_OF_MATMUL = {"MatmulType": "config", "Matmul": "matmul_object", "register_matmul": "matmul_object"}

__all__ = [
    *_OF_MATMUL,
    "CacheMode",
    "ConstExpr",
    "DataFormat",
    "DataType",
    "Field",
    "GlobalAddress",
    "GlobalTensor",
    "GroupBarrier",
    "HardEvent",
    "Hardware",
    "JitFunction",
    "KernelType",
    "ListTensorDesc",
    "LocalMemAllocator",
    "LocalTensor",
    "PipeID",
    "RoundMode",
    "Struct",
    "StructField",
    "TBuf",
    "TBufPool",
    "TPipe",
    "TPosition",
    "TQue",
    "TQueBind",
    "TQueSync",
    "TensorDesc",
    "bfloat16",
    "bool_",
    "ceildiv",
    "float16",
    "float32",
    "float64",
    "get_data_block_size_in_bytes",
    "get_tpipe_ptr",
    "half",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_cube_core",
    "jit",
    "pop_stack_buffer",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]  # fmt: skip


def __dir__() -> list[str]:
    load_families()
    return sorted({*__all__, *CALLS, *API_TYPES, *HOST_FUNCTIONS})


def __getattr__(name: str) -> Any:
    if name.startswith("_"):  # tools probe for such names
        raise AttributeError(name)
    if name in _OF_MATMUL:
        return getattr(import_module(f"ascendrun.device.matmul.{_OF_MATMUL[name]}"), name)
    found = families.find(name)
    if name in HOST_FUNCTIONS:
        return HOST_FUNCTIONS[name]
    if found is None:
        from ascendrun.lang.missing import missing_name

        raise missing_name(name, __all__)
    globals()[name] = found if isinstance(found, type) else python_function(found)
    return globals()[name]
