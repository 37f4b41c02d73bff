"""Parameter structs that no simulated call takes. A source for several chips may fill them in without using them."""

from ascendrun.cpp.generate.thin.form import declaration

_TYPES = {"b": "bool", "8": "uint8_t", "16": "uint16_t", "32": "uint32_t", "64": "uint64_t", "-16": "int16_t", "T": "T"}


def _body(name: str, fields: str, first: str = "", prologue: str = "") -> str:
    """`fields` are `name:type`, in the order of the constructor, which may take something else `first`."""
    typed = [(_TYPES[code], field) for field, _, code in (word.partition(":") for word in fields.split())]
    members = " ".join(f"{kind} {field} = 0;" for kind, field in typed)
    params = ", ".join(f"{kind} {field}" for kind, field in typed)
    assigned = " ".join(f"this->{field} = {field};" for _, field in typed)
    return f"{members} {name}() {{}} {name}({first}{params}) {{ {prologue} {assigned} }}"


def _refused(template: str, call: str, operands: str, struct: str) -> str:
    """An overload that comes with its struct, so that no other source has it as a rival for brace lists."""
    refusal = f'::ascendrun::refuse("{call} with {struct.partition("<")[0]}");'
    return f"template <{template}> void {call}({operands}, const {struct}&) {{ {refusal} }}"


def _struct(name: str, fields: str, more: str = "", overload: str = "") -> None:
    declaration(name, f"namespace AscendC {{ struct {name} {{ {_body(name, fields)} {more} }}; {overload} }}")


_LOCAL = "const LocalTensor<T>&"

_struct(
    "Dn2NzParams",
    """dnNum:16 nValue:16 dValue:32 srcDnMatrixStride:64 srcDValue:64 dstNzC0Stride:16 dstNzNStride:16
    dstNzMatrixStride:32""",
    overload=_refused("typename T, bool = false", "DataCopy", f"{_LOCAL}, const GlobalTensor<T>&", "Dn2NzParams"),
)
_struct(
    "LoadData2DMxParams",
    "xStartPosition:16 yStartPosition:16 xStep:8 yStep:8 srcStride:16 dstStride:16",
    overload=_refused(
        "typename T, typename U, typename S",
        "LoadData",
        f"const LocalTensor<U>&, {_LOCAL}, const LocalTensor<S>&, const LoadData2DParamsV2&",
        "LoadData2DMxParams",
    ),
)
_struct(
    "LoopModeParams",
    "loop1Size:32 loop2Size:32 loop1SrcStride:64 loop1DstStride:64 loop2SrcStride:64 loop2DstStride:64",
)
_struct(
    "LoadImageToLocalParams",
    """horizSize:16 vertSize:16 horizStartPos:16 vertStartPos:16 srcHorizSize:16 topPadSize:8 botPadSize:8
    leftPadSize:16 rightPadSize:16""",
    "uint8_t sid = 0;",
)
_struct(
    "CheckLocalMemoryIAParam",
    """enableBit:8 startAddr:32 endAddr:32 isScalarRead:b isScalarWrite:b isVectorRead:b isVectorWrite:b isMteRead:b
    isMteWrite:b isEnable:b""",
    "uint32_t reserved = 0;",
)

_OLDER_3D = _body(
    "LoadData3DParamsV1",
    """l1H:16 l1W:16 c1Index:16 fetchFilterW:8 fetchFilterH:8 leftTopW:-16 leftTopH:-16 strideW:8 strideH:8 filterW:8
    filterH:8 dilationFilterW:8 dilationFilterH:8 jumpStride:8 repeatMode:8 repeatTime:8 cSize:8 padValue:T""",
    "const uint8_t pads[4], ",
    "for (int i = 0; i < 4; ++i) padList[i] = pads[i];",
)
_LOAD_3D = "typename T, const IsResetLoad3dConfig& = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T, bool = true"
declaration(
    "LoadData3DParamsV1",
    f"""namespace AscendC {{
    template <typename T> struct LoadData3DParamsV1 {{ uint8_t padList[4] = {{}}; {_OLDER_3D} }};
    {_refused(_LOAD_3D, "LoadData", f"{_LOCAL}, {_LOCAL}", "LoadData3DParamsV1<U>")} }}""",
)
