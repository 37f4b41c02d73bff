"""The classes that work out a `TCubeTiling` for a Matmul object, as in C++'s namespace of this name. All are public."""

from ascendrun.device.matmul.host_tiling.classes import (
    BatchMatmulTiling,
    MatmulApiTiling,
    MatmulConfigParams,
    MultiCoreMatmulTiling,
)
from ascendrun.device.matmul.host_tiling.enums import (
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)

__all__ = [
    "BatchMatmulTiling",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "ScheduleType",
    "TPosition",
]
