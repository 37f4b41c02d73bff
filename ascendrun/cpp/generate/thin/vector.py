"""The vector unit's intrinsics. They work on addresses, under the mask and the mode that the core has."""

from ascendrun import dtypes
from ascendrun.cpp.generate.thin.form import declaration, intrinsic
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import LEGAL_CASTS

_STRIDE_MODES = "bool repeatStrideMode = false, bool strideSizeMode = false"
_PLAIN = "require_plain_strides(repeatStrideMode, strideSizeMode);"
_ONE_SOURCE = "uint8_t repeat, uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep"
_ONE_SOURCE_SENT = "uint64_t{}, repeat, UnaryRepeatParams(dstBlk, srcBlk, byte_stride(dstRep), byte_stride(srcRep))"
_TWO_SOURCES = """uint8_t repeat, uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
    uint8_t src1Rep"""
_TWO_STRIDES = "BinaryRepeatParams(dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep)"
_TWO_SOURCES_SENT = f"uint64_t{{}}, repeat, {_TWO_STRIDES}"
_TWO_TYPES = "typename T, typename U"
_SCALAR = "::ascendrun::Like<T> scalar"


def _rows(text: str) -> list[tuple[str, str]]:
    return [(name, call) for name, _, call in (word.partition("=") for word in text.split())]


def _one_source(name: str, params: str, call: str, operands: str, template: str = "typename T") -> None:
    body = f"{_PLAIN} {call}({operands}, {_ONE_SOURCE_SENT});"
    intrinsic(name, f"{params}, {_ONE_SOURCE}, {_STRIDE_MODES}", body, template)


def _two_sources(name: str, params: str, call: str, more: str = "", template: str = "typename T") -> None:
    body = f"{_PLAIN} {call}(local(dst), local(src0), local(src1){more}, {_TWO_SOURCES_SENT});"
    intrinsic(name, f"{params}, {_TWO_SOURCES}, {_STRIDE_MODES}", body, template)


for _name, _call in _rows("vabs=Abs vexp=Exp vln=Ln vnot=Not vrec=Reciprocal vrelu=Relu vrsqrt=Rsqrt vsqrt=Sqrt"):
    _one_source(_name, "T* dst, T* src", f"{_call}<T, false>", "local(dst), local(src)")

for _name, _call in _rows("vadds=Adds vlrelu=LeakyRelu vmaxs=Maxs vmins=Mins vmuls=Muls vshl=ShiftLeft"):
    _one_source(_name, f"T* dst, T* src, {_SCALAR}", f"{_call}<T, false>", "local(dst), local(src), scalar")

for _name, _call in _rows("""vadd=Add vaddrelu=AddRelu vand=And vdiv=Div vmadd=FusedMulAdd vmaddrelu=MulAddRelu vmax=Max
        vmin=Min vmul=Mul vor=Or vsub=Sub vsubrelu=SubRelu"""):
    _two_sources(_name, "T* dst, T* src0, T* src1", f"{_call}<T, false>")

_two_sources("vmla", "T* dst, U* src0, U* src1", "MulAddDst<T, U, false>", template=_TWO_TYPES)
_one_source("vaxpy", f"U* dst, T* src, {_SCALAR}", "Axpy<U, T, false>", "local(dst), local(src), scalar", _TWO_TYPES)
intrinsic(
    "vshr",
    f"T* dst, T* src, {_SCALAR}, {_ONE_SOURCE}, bool rounds = false",
    f"ShiftRight<T, false>(local(dst), local(src), scalar, {_ONE_SOURCE_SENT}, rounds);",
)
intrinsic(
    "vector_dup",
    f"T* dst, {_SCALAR}, {_ONE_SOURCE}, {_STRIDE_MODES}",
    f"{_PLAIN} Duplicate<T, false>(local(dst), scalar, uint64_t{{}}, repeat, dstBlk, byte_stride(dstRep));",
)
intrinsic(
    "vcopy",
    f"T* dst, T* src, {_ONE_SOURCE}",
    "Copy<T, false>(local(dst), local(src), uint64_t{}, repeat, CopyRepeatParams(dstBlk, srcBlk, dstRep, srcRep));",
)

# Casts are named for their two types and their rounding.
_TYPE_NAMES = {
    **{dtypes.float16: "f16", dtypes.float32: "f32", dtypes.bfloat16: "bf16", dtypes.uint8: "u8", dtypes.int4: "s4"},
    **{dtypes.int8: "s8", dtypes.int16: "s16", dtypes.int32: "s32", dtypes.int64: "s64"},
}
_ROUNDINGS = {"NONE": "", "RINT": "r", "ROUND": "a", "FLOOR": "f", "CEIL": "c", "TRUNC": "z", "ODD": "o"}


def _cast(name: str, src: dtypes.DType, dst: dtypes.DType, mode: RoundMode) -> None:
    source, target = ("void" if each is dtypes.int4 else each.c_name for each in (src, dst))
    operands = f"local(({dst.c_name}*)dst), local(({src.c_name}*)src), RoundMode::{mode.name}"
    _one_source(name, f"{target}* dst, {source}* src", f"Cast<{dst.c_name}, {src.c_name}, false>", operands, "")


_cast("vconv_deq", dtypes.int32, dtypes.float16, RoundMode.CAST_NONE)
for (_src, _dst), _modes in LEGAL_CASTS["A2"].items():
    for _mode in _modes if (_src, _dst) != (dtypes.int32, dtypes.float16) else ():
        _rounding = _ROUNDINGS[_mode.name.removeprefix("CAST_")]
        _cast(f"vconv_{_TYPE_NAMES[_src]}2{_TYPE_NAMES[_dst]}{_rounding}", _src, _dst, _mode)

for _test in ("lt", "gt", "eq", "le", "ge", "ne"):
    _compared = f"CMPMODE::{_test.upper()}"
    _two_sources(f"vcmpv_{_test}", "uint8_t* dst, T* src0, T* src1", "Compare<T, uint8_t, false>", f", {_compared}")
    _one_source(
        f"vcmpvs_{_test}",
        f"uint8_t* dst, T* src, {_SCALAR}",
        "Compares<T, uint8_t, false>",
        f"local(dst), local(src), scalar, {_compared}",
    )
    intrinsic(
        f"vcmp_{_test}",
        f"T* src0, T* src1, {_TWO_SOURCES}",
        f"""if (repeat != 1) ::ascendrun::refuse("vcmp_{_test} with a repeat count other than 1");
        Compare<T, false>(local(src0), local(src1), {_compared}, uint64_t{{}}, {_TWO_STRIDES});""",
    )

intrinsic("set_cmpmask", "void* src", "SetCmpMask(local((uint8_t*)src));", "")
intrinsic("get_cmpmask", "void* dst", "GetCmpMask(local((uint8_t*)dst));", "")
intrinsic(
    "vsel",
    f"T* dst, T* src0, void* src1, {_TWO_SOURCES}, uint8_t mode = 0",
    f"""const auto to = local(dst), chosen = local(src0), other = local((T*)src1);
    const auto strides = {_TWO_STRIDES};
    if (mode == 0) Select<T, SELMODE::VSEL_CMPMASK_SPR>(to, chosen, other, repeat, strides);
    else if (mode == 1) Select(to, local((uint8_t*)src1), chosen, repeat, strides);
    else if (mode == 2) Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(to, chosen, other, repeat, strides);
    else ::ascendrun::refuse("vsel with a mode above 2");""",
)

_REDUCTION = "T* dst, T* src, uint8_t repeat, uint16_t dstRep, uint16_t srcBlk, uint16_t srcRep"
_REDUCTION_SENT = "local(dst), local(src), int32_t{}, repeat, dstRep, srcBlk, srcRep"

declaration("Order_t", "enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };")
intrinsic(
    "vcadd",
    f"{_REDUCTION}, bool accumulates = false",
    f"""if (accumulates) ::ascendrun::refuse("vcadd into the accumulator register");
    ReduceRepeat<ReduceType::SUM, T, T, false>({_REDUCTION_SENT});""",
)
intrinsic("vcpadd", _REDUCTION, f"ReducePairElem<ReduceType::SUM, T, T, false>({_REDUCTION_SENT});")
for _name, _kind in _rows("vcmax=MAX vcmin=MIN"):
    intrinsic(
        _name,
        f"{_REDUCTION}, Order_t order = VALUE_INDEX",
        f"ReduceRepeat<ReduceType::{_kind}, T, T, false>({_REDUCTION_SENT}, ReduceOrder(order));",
    )
for _name, _kind in _rows("vcgadd=SUM vcgmax=MAX vcgmin=MIN"):
    intrinsic(_name, _REDUCTION, f"ReduceDataBlock<ReduceType::{_kind}, T, T, false>({_REDUCTION_SENT});")


def _leaving_mask(name: str, params: str, body: str) -> None:
    """The API's call sets a mask of its own, and the intrinsic does not. The body may read `mask`."""
    intrinsic(name, params, f"const Mask mask = Mask::of_core(); {body} mask.restore();")


_leaving_mask(
    "vbrcb",
    "T* dst, T* src, uint16_t dstBlk, uint16_t dstRep, uint8_t repeat",
    "Brcb(local(dst), local(src), repeat, BrcbRepeatParams(dstBlk, dstRep));",
)
_leaving_mask(
    "vgather",
    "T* dst, uint32_t* offsets, uint32_t base, uint16_t dstRep, uint8_t repeat",
    "Gather(local(dst), local((T*)uintptr_t{base}), local(offsets), 0, mask.words, repeat, dstRep);",
)
_leaving_mask(
    "vgatherb",
    "T* dst, uint32_t* offsets, uint32_t base, uint16_t dstRep, uint8_t dstBlk, uint8_t repeat",
    """Gatherb(local(dst), local((T*)uintptr_t{base}), local(offsets), repeat,
        GatherRepeatParams(dstBlk, byte_stride(dstRep)));""",
)
_leaving_mask(
    "vreducev2",
    "T* dst, T* src, void* bits, uint16_t repeat, uint8_t srcBlk, uint8_t pattern, uint16_t srcRep, uint8_t bitsRep",
    """using Word = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
    const GatherMaskParams strides(srcBlk, repeat, srcRep, bitsRep);
    const uint32_t count = mask.is_counter ? mask.words[0] : 0;
    uint64_t kept;
    if (pattern) GatherMask(local(dst), local(src), pattern, mask.is_counter, count, strides, kept);
    else GatherMask(local(dst), local(src), local((Word*)bits), mask.is_counter, count, strides, kept);""",
)
intrinsic("vtranspose", "T* dst, T* src", "Transpose(local(dst), local(src));")
intrinsic(
    "vbitsort",
    "T* dst, T* scores, uint32_t* indices, uint8_t repeat",
    "Sort32(local(dst), local(scores), local(indices), repeat);",
)
