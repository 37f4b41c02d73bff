"""The intrinsics that copy bytes. The element types here are only widths, as the intrinsics take any pointer."""

from ascendrun import dtypes
from ascendrun.cpp.generate.thin.form import intrinsic

_BURSTS = "uint16_t count, uint16_t length, uint16_t srcGap, uint16_t dstGap"
_BURSTS_SENT = "DataCopyParams(count, length, srcGap, dstGap)"
_POINTERS = "void* dst, const void* src, uint8_t sid"


def operand(name: str, place: str, element: str = "uint8_t") -> str:
    pointer = f"({element}*){name}"
    return f"global({pointer})" if place == "GM" else f"local({pointer}, TPosition::{place})"


def _copy(to: str, source: str, params: str, element: str = "uint8_t", call: str = "DataCopy") -> str:
    return f"{call}({operand('dst', to, element)}, {operand('src', source, element)}, {params});"


for _name, _to, _source in (
    ("gm_to_ubuf", "VECCALC", "GM"),
    ("ubuf_to_gm", "GM", "VECCALC"),
    ("ubuf_to_ubuf", "VECCALC", "VECCALC"),
    ("cbuf_to_gm", "GM", "A1"),
):
    intrinsic(f"copy_{_name}", f"{_POINTERS}, {_BURSTS}", _copy(_to, _source, _BURSTS_SENT), "")

intrinsic(
    "copy_gm_to_cbuf",
    f"{_POINTERS}, {_BURSTS}, pad_t padding",
    f"""if (padding != PAD_NONE) ::ascendrun::refuse("copy_gm_to_cbuf with a padding mode");
    {_copy("A1", "GM", _BURSTS_SENT)}""",
    "",
)
intrinsic("copy_cbuf_to_fbuf", f"void* dst, const void* src, {_BURSTS}", _copy("C2PIPE2GM", "C1", _BURSTS_SENT), "")
intrinsic(
    "copy_cbuf_to_bt",
    f"uint64_t dst, const void* src, uint16_t widens, {_BURSTS}",
    f"""if (widens) DataCopy({operand("dst", "C2", "float")}, {operand("src", "C1", "half")}, {_BURSTS_SENT});
    else {_copy("C2", "C1", _BURSTS_SENT)}""",
    "",
)

_ROWS = f"{_POINTERS}, uint16_t count, uint32_t bytes, uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap"
_ROWS_SENT = "DataCopyExtParams(count, bytes, srcGap, dstGap, 0)"
_ND_TO_NZ = "ndNum nValue dValue srcMatrix srcDValue dstC0 dstN dstMatrix".split()  # noqa: SIM905
for _bits in (8, 16, 32):
    _element = f"uint{_bits}_t"
    _padding = f"DataCopyPadExtParams<{_element}>(false, left, right, 0)"
    intrinsic(
        f"copy_gm_to_ubuf_align_b{_bits}",
        _ROWS,
        _copy("VECCALC", "GM", f"{_ROWS_SENT}, {_padding}", _element, "DataCopyPad"),
        "",
    )
    intrinsic(
        f"copy_ubuf_to_gm_align_b{_bits}",
        _ROWS,
        f"""if (left || right) ::ascendrun::refuse("copy_ubuf_to_gm_align_b{_bits} with padding");
        {_copy("GM", "VECCALC", _ROWS_SENT, call="DataCopyPad")}""",
        "",
    )
    intrinsic(
        f"copy_gm_to_cbuf_multi_nd2nz_b{_bits}" + "s" * (_bits == 32),
        ", ".join([_POINTERS, *(f"uint16_t {each}" for each in _ND_TO_NZ)]),
        _copy("A1", "GM", f"Nd2NzParams({', '.join(_ND_TO_NZ)})", _element),
        "",
    )

intrinsic("set_mov_pad_val", "uint64_t bits", "SetPadValue(bits);", "")

for _name, _dtype in {
    **{"f32": dtypes.float32, "f16": dtypes.float16, "bf16": dtypes.bfloat16},
    **{"s32": dtypes.int32, "s16": dtypes.int16, "s8": dtypes.int8},
}.items():
    intrinsic(f"set_atomic_{_name}", "", f"SetAtomicType<{_dtype.c_name}>();", "")
