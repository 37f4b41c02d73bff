"""Functions inside the vendor's headers that have no page, but that published operators call."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat

from ascendrun.cpp.generate.calls import Changes, Function, template_head
from ascendrun.cpp.generate.thin.form import declaration, declared_by, intrinsic
from ascendrun.cpp.generate.variants import functions_of
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import CALLS, load_families

_THIN = "::ascendrun::thin::"


def _basic_functions(name: str) -> Iterator[Function]:
    load_families()
    for call in dict.fromkeys(each for each in CALLS.values() if each.name == name):
        yield from (each for each in functions_of(call) if each.overload.family.startswith("isa"))


def _forwarding(name: str, function: Function, changed: Changes) -> str:
    head = template_head(function.template)
    return f"namespace AscendC {{ {function.forward(name, function.overload.name, head, changed)} }}"


def _with_pointers(name: str, call: str, positions: tuple[str, ...], last: str) -> Iterator[str]:
    for function in _basic_functions(call):
        tensors = {i: p.ctype for i, p in enumerate(function.given) if p.ctype.kind in (Passed.LOCAL, Passed.GLOBAL)}
        places = dict(zip(tensors, chain(positions, repeat("VECCALC")), strict=False))
        fits = all((places[index] == "GM") == (ctype.kind is Passed.GLOBAL) for index, ctype in tensors.items())
        if tensors and fits and last in function.parameter_types[-1]:
            pointers = {index: (f"{ctype.letter}*", _tensor_at(places[index])) for index, ctype in tensors.items()}
            yield _forwarding(name, function, pointers)


def _tensor_at(position: str) -> str:
    return f"{_THIN}global({{}})" if position == "GM" else f"{_THIN}local({{}}, TPosition::{position})"


def on_addresses(name: str, call: str, *positions: str, last: str = "") -> None:
    """The call's overloads with a pointer for each tensor. Those that `positions` leaves out lie in UB.

    `last` keeps only the overloads whose last parameter has it in its type.
    """
    declared_by(name, partial(_with_pointers, name, call, positions, last))


def on_tensors(name: str, call: str) -> None:
    declared_by(name, lambda: [_forwarding(name, function, {}) for function in _basic_functions(call)])


for (
    _call
) in """Abs Add AddDeqRelu AddRelu AddReluCast Adds And Axpy BlockReduceMax BlockReduceMin BlockReduceSum Brcb Cast
        Copy Div Duplicate Exp FusedMulAdd GetCmpMask LeakyRelu Ln Max Maxs Min Mins Mul MulAddDst Muls Not Or
        PairReduceSum Reciprocal Relu RepeatReduceSum Rsqrt SetCmpMask ShiftLeft ShiftRight Sqrt Sub SubRelu SubReluCast
        WholeReduceMax WholeReduceMin WholeReduceSum""".split():  # noqa: SIM905
    on_addresses(f"{_call}Impl", _call)

on_addresses("CastDeqImpl", "CastDequant")
on_addresses("FusedMulAddReluImpl", "MulAddRelu")
on_addresses("TransposeImpl", "Transpose", last="LocalTensor")
on_addresses("VcmpImpl", "Compare")
on_addresses("VcmpvImpl", "Compare")
on_addresses("VcmpvsImpl", "Compares")
on_addresses("VselImpl", "Select")

on_addresses("DataCopyGM2UBImpl", "DataCopy", "VECCALC", "GM", last="DataCopyParams")
on_addresses("DataCopyGM2L1Impl", "DataCopy", "A1", "GM", last="DataCopyParams")
on_addresses("DataCopyGM2L1ND2NZImpl", "DataCopy", "A1", "GM", last="Nd2NzParams")
on_addresses("DataCopyUB2GMImpl", "DataCopy", "GM", last="DataCopyParams")
on_addresses("DataCopyL12GMImpl", "DataCopy", "GM", "A1", last="DataCopyParams")
on_addresses("DataCopyUB2UBImpl", "DataCopy", last="DataCopyParams")
on_addresses("DataCopyPadGm2UBImpl", "DataCopyPad", "VECCALC", "GM")
on_addresses("DataCopyPadUB2GMImpl", "DataCopyPad", "GM")

on_tensors("LoadDataImpl", "LoadData")
on_tensors("MmadImpl", "Mmad")

intrinsic(
    "TransDataTo5HDImpl",
    "T* dstList[16], T* srcList[16], const TransDataTo5HDParams& params",
    """LocalTensor<T> dst[16], src[16];
    for (int i = 0; i < 16; ++i) dst[i] = local(dstList[i]), src[i] = local(srcList[i]);
    TransDataTo5HD(dst, src, params);""",
)
intrinsic(
    "TransDataTo5HDImpl",
    "uint64_t dstList[16], uint64_t srcList[16], const TransDataTo5HDParams& params",
    "TransDataTo5HD<T>(dstList, srcList, params);",
)
intrinsic(
    "GetScalarBitcodeValue",
    "T value",
    "uint64_t bits = 0; __builtin_memcpy(&bits, &value, sizeof value); return static_cast<U>(bits);",
    "typename T, typename U = uint64_t",
    "U",
)
# The vendor's does nothing either, unless the kernel is built for its own bounds checker.
intrinsic("OOMCheckAddrRange", "T*, uint64_t", "")

for _name, _flag in {
    "SYNC_AIC_FLAG": 11,
    "SYNC_AIV_FLAG": 12,
    "SYNC_AIC_AIV_FLAG": 13,
    "SYNC_AIV_ONLY_ALL": 14,
}.items():
    declaration(_name, f"namespace AscendC {{ constexpr uint16_t {_name} = {_flag}; }}")
