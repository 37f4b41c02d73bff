"""What the vendor's C++ declarations say beyond the table's rows.

None of it changes what a call does. It decides which function types and template arguments a call answers to.
"""

from ascendrun.cpp.generate.spelling import type_spelling
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import Overload, Param, TemplateParameter, parse_template

OMITTED = ""
_VALUE, _REFERENCE, _CONSTANT = "{}", "{}&", "const {}&"
_WITH_SCALAR = ("Adds", "Muls", "Maxs", "Mins", "LeakyRelu", "ShiftLeft", "ShiftRight")
_WITH_SCALAR_OR_TENSOR = ("Subs", "Divs", "Ands", "Ors")
_COUNTED_WITH_FLAG = (*_WITH_SCALAR, *_WITH_SCALAR_OR_TENSOR, "Copy", "ReduceSum")

# Calls, their parameters, and how those are passed. `/N` picks the overloads with that many function arguments.
_DEPARTURES = (
    ("AbsSub Neg Prelu", "count", "uint32_t"),
    ("AscendDequant", "params", _VALUE),
    ("Broadcast CumSum Digamma ReduceXorSum UnPad", "temp_buffer", _REFERENCE),
    ("Cast", "round_mode", _CONSTANT),
    ("CastDequant", "mask", "int32_t"),
    ("CreateVecIndex/3", "dst", _VALUE),
    ("CreateVecIndex/6 CumSum ReduceXorSum SwiGLU", "dst last_row", _REFERENCE),
    ("Fill InitGlobalMemory", "gm_workspace_addr", _REFERENCE),
    ("InitDetermineComputeWorkspace NotifyNextBlock WaitPreBlock", "gm_workspace ub_workspace", _REFERENCE),
    ("InitOutput", "gm_workspace_addr", _VALUE),
    ("Pad UnPad", "params tiling", _REFERENCE),
    ("Power", "src0 src1", _CONSTANT),
    ("SetFmatrix", "fmatrix_mode", _CONSTANT),
    ("ShiftRight/5", "round_en", OMITTED),
    ("Sort", "tmp", _REFERENCE),
    ("SwiGLU", "scalar", _CONSTANT),
    ("SwiGLU/4", "src0 src1", _REFERENCE),
    ("ToBfloat16 ToFloat", "f_val b_val", _CONSTANT),
    ("Transpose", "tiling", _REFERENCE),
)
_CONSTANT_MASKS = ("Cast", "CastDequant", "Compare", "Compares", "Copy", "Gather", "MulAddDst")

# Further template parameters, for the overloads with parameters of these types. Most are for tensors with traits.
_FURTHER = {
    ("Fill", "InitConstValueParams<T>"): "typename U, bool enabled = true",
    ("Fixpipe", "LocalTensor<uint64_t> FixpipeParamsV220"): "typename S, bool enabled = true",
    ("LoadData", "LoadData3DParamsV2<T>"): "typename U, bool enabled = true",
    ("LoadDataWithSparse", "LocalTensor<U>"): "bool enabled, bool alsoEnabled = true",
    ("MmadWithSparse", "LocalTensor<U>"): "bool enabled, bool alsoEnabled = true",
}


def exact_type(overload: Overload, param: Param, count: int) -> str | None:
    """Of a parameter among `count`. None where it is the usual one: tensors and structs by constant reference."""
    ctype, spelling = param.ctype, type_spelling(param.ctype)
    is_vector = overload.family == "isa.vector"
    if ctype.element is not None and ctype.element.kind is Passed.LOCAL:
        return f"const ::ascendrun::Fixed<{spelling}, {ctype.length}>&"
    if ctype.element is not None:
        is_constant = not is_vector or overload.name in _CONSTANT_MASKS
        return f"{'const ' * is_constant}{spelling}*"
    for calls, params, passed in _DEPARTURES:
        if param.name in params.split() and {overload.name, f"{overload.name}/{count}"}.intersection(calls.split()):
            return passed.format(spelling)
    is_referenced = param.name in ("scalar", "first_value") or (param.name, spelling) == ("count", "int32_t")
    return _CONSTANT.format(spelling) if is_vector and is_referenced else None


def has_surplus_flag(overload: Overload) -> bool:
    """Python and earlier releases take isSetMask with every count. The vendor's C++ does so for a few calls only."""
    names = {param.name for param in overload.params}
    return {"count", "is_set_mask"} <= names and overload.name not in _COUNTED_WITH_FLAG


def longer_template(overload: Overload) -> list[TemplateParameter]:
    """A second template parameter list of the overload. One parameter has no default, so deduction never picks it."""
    has_scalar = any(param.ctype.kind is Passed.SCALAR for param in overload.params)
    if overload.name in _WITH_SCALAR and has_scalar:
        return parse_template("typename T, typename U, bool isSetMask = true, bool enabled = true")
    if overload.name in _WITH_SCALAR_OR_TENSOR:
        operands = "typename U = void, typename S = void, typename V = void"
        return parse_template(f"typename T, bool isSetMask, const auto& config, {operands}")
    if overload.name == "AddDeqRelu":
        return parse_template("typename T, typename U" + ", bool isSetMask = true" * (not has_surplus_flag(overload)))
    for (name, types), further in _FURTHER.items():
        if name == overload.name and {param.ctype.spelling for param in overload.params}.issuperset(types.split()):
            return [*overload.template, *parse_template(further)]
    return []
