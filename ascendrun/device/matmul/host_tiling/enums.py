"""The enums of the namespace matmul_tiling, which are not those of a kernel."""

from enum import IntEnum

from ascendrun import dtypes


class DataType(IntEnum):
    """Numbered as the framework's types, which tiling code casts to these."""

    DT_FLOAT = 0
    DT_FLOAT16 = 1
    DT_INT8 = 2
    DT_INT32 = 3
    DT_UINT8 = 4
    DT_INT16 = 6
    DT_UINT16 = 7
    DT_UINT32 = 8
    DT_INT64 = 9
    DT_UINT64 = 10
    DT_DOUBLE = 11
    DT_BOOL = 12
    DT_STRING = 13
    DT_COMPLEX64 = 16
    DT_COMPLEX128 = 17
    DT_QINT8 = 18
    DT_QINT16 = 19
    DT_QINT32 = 20
    DT_QUINT8 = 21
    DT_QUINT16 = 22
    DT_STRING_REF = 24
    DT_DUAL = 25
    DT_VARIANT = 26
    DT_BF16 = 27
    DT_UNDEFINED = 28
    DT_INT4 = 29
    DT_UINT1 = 30
    DT_INT2 = 31
    DT_BFLOAT16 = 33
    DT_HIFLOAT8 = 34
    DT_FLOAT8_E5M2 = 35
    DT_FLOAT8_E4M3FN = 36
    DT_FLOAT8_E8M0 = 37
    DT_FLOAT4_E2M1 = 40
    DT_FLOAT4_E1M2 = 41
    DT_MAX = 43


_TYPES_OF_WIDTH = {
    4: "INT4 FLOAT4_E2M1 FLOAT4_E1M2",
    8: "INT8 UINT8 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0",
    16: "FLOAT16 BF16 BFLOAT16 INT16 UINT16",
    32: "FLOAT INT32 UINT32",
    64: "INT64 UINT64",
}
BITS: dict[int, int] = {DataType[f"DT_{t}"]: bits for bits, names in _TYPES_OF_WIDTH.items() for t in names.split()}


def data_type_of(dtype: dtypes.DType) -> DataType:
    return DataType[{"float32": "DT_FLOAT", "float64": "DT_DOUBLE"}.get(dtype.name, f"DT_{dtype.name.upper()}")]


class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = LCM = 11
    SPM = SHM = 12
    TSCM = 13
    MAX = 14


class CubeFormat(IntEnum):
    ND = ROW_MAJOR = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    COLUMN_MAJOR = 8


class MatrixTraverse(IntEnum):
    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class MatrixMadType(IntEnum):
    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class DequantType(IntEnum):
    SCALAR = 0
    TENSOR = 1


class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1
    N_BUFFER_33 = 2
