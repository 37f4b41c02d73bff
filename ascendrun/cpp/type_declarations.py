"""C++ for the table's enums and parameter structs."""

import sys
from collections.abc import Collection
from dataclasses import MISSING, fields
from enum import Enum
from typing import Any

from ascendrun.cpp.spelling import array_spelling, field_name, literal, struct_letters, type_spelling
from ascendrun.device import enums
from ascendrun.device.isa.parameters import U32, CType, ctype_of, fields_of

DEVICE_ENUMS = (enums.PipeID, enums.TPosition, enums.Hardware, enums.HardEvent, enums.RoundMode)
# The vendor's compiler has these built in: they are global, under these names, and their members need no scope.
_BUILT_IN_ENUMS = {"PipeID": "pipe_t", "QuantMode_t": "QuantMode_t", "pad_t": "pad_t"}
# Each member of these is also a type in C++, in this namespace.
TAG_ENUMS = {"ReducePattern": "Pattern::Reduce"}
# Newer names of fields. Both reach the same bytes.
_SYNONYMS = {"DataCopyParams": {"srcStride": "srcGap", "dstStride": "dstGap"}}
# Constructors whose parameters are not the struct's first fields.
_OTHER_CONSTRUCTORS = {
    "MmadParams": ("m n k unitFlag cmatrixInitVal", "m n k isBias fmOffset enSsparse enWinogradA enWinogradB"),
    "InitConstValueParams": ("repeatTimes initValue",),
    "FixpipeConfig": ("format isToUB", "format isToUB enableFixVal"),
    "UnaryRepeatParams": ("dstBlkStride srcBlkStride dstRepStride srcRepStride halfBlock",),
}
# Shorter constructors of these would compete for the brace lists of their A2 counterparts.
_WHOLE_ONLY = {"LoadData2DParamsV2", "LoadData2dTransposeParamsV2"}
# Fields that are reserved or for the 950 alone. A call that gets another value than the default is refused.
_STRIDE_MODES = {"blockNumber": 8, "repeatStrideMode": 0, "strideSizeMode": 0}
_RESERVED = {
    "BinaryRepeatParams": _STRIDE_MODES,
    "BrcbRepeatParams": _STRIDE_MODES,
    "FixpipeConfig": {"isToUB": 0, "enableFixVal": 0},
    "GatherRepeatParams": _STRIDE_MODES,
    "UnaryRepeatParams": _STRIDE_MODES | {"halfBlock": 0},
}


def declare_enum(enum: type[Enum]) -> str:
    """At global scope."""
    name = enum.__name__
    members = ", ".join(f"{key} = {member.value}" for key, member in enum.__members__.items())
    if built_in := _BUILT_IN_ENUMS.get(name):
        return f"enum {built_in} {{ {members} }}; namespace AscendC {{ using {name} = ::{built_in}; }}"
    declaration = f"namespace AscendC {{ enum class {name} {{ {members} }}; }}"
    if name in TAG_ENUMS:
        tags = " ".join(f"struct {member.name} {{ static constexpr int value = {member.value}; }};" for member in enum)
        declaration += f" namespace AscendC::{TAG_ENUMS[name]} {{ {tags} }}"
    return declaration


def names_of_enum(enum: type[Enum]) -> set[str]:
    """A source that has one of these words may need the enum."""
    name = enum.__name__
    if name in TAG_ENUMS:
        return set(TAG_ENUMS[name].split("::"))
    return {name, _BUILT_IN_ENUMS[name], *enum.__members__} if name in _BUILT_IN_ENUMS else {name}


def constants_of(struct: type) -> dict[str, Any]:
    """The named values that the struct's module defines, such as CFG_NZ."""
    module = vars(sys.modules[struct.__module__])
    return {name: value for name, value in module.items() if type(value) is struct and not name.startswith("_")}


def value_fields(struct: type) -> dict[str, CType]:
    """Those that are members in C++. The others are template parameters."""
    return {name: ctype for name, ctype in fields_of(struct).items() if ctype.kind != "type"}


def declare_struct(struct: type, rival_lengths: Collection[int], is_aggregate: bool) -> str:
    """Inside the namespace.

    A constructor takes the first fields, any number of them. Where a call also takes a rival struct in the same
    place, a brace list with as many values as the rival has fields must mean the rival. An aggregate has no
    constructors, which is what designated initialisers need.
    """
    members = {field_name(struct, name): ctype for name, ctype in value_fields(struct).items()}
    defaults = {field_name(struct, name): value for name, value in _defaults(struct).items()}
    synonyms = _SYNONYMS.get(struct.__name__, {})
    body = [_member(name, ctype, defaults.get(name), synonyms.get(name)) for name, ctype in members.items()]
    reserved = _RESERVED.get(struct.__name__, {})
    body += [f"uint32_t {name} = {value};" for name, value in reserved.items()]
    if not is_aggregate:
        body.append(f"constexpr {struct.__name__}() = default;")
        types = members | dict.fromkeys(reserved, ctype_of(U32))
        for names in _constructor_fields(struct.__name__, members, rival_lengths):
            body.append(_constructor(struct.__name__, [(name, types[name]) for name in names]))
    refusals = "".join(
        f'if ({name} != {value}) ::ascendrun::refuse("another value in {struct.__name__}::{name}"); '
        for name, value in reserved.items()
    )
    sent = [
        f"::ascendrun::TypeOf<{ctype.letter}>{{}}" if ctype.kind == "type" else f"this->{field_name(struct, name)}"
        for name, ctype in fields_of(struct).items()
    ]
    body.append(f"void write_to(::ascendrun::Message& message) const {{ {refusals}message.list({', '.join(sent)}); }}")
    letters = ", ".join(f"typename {letter}" for letter in struct_letters(struct))
    return f"{f'template <{letters}> ' if letters else ''}struct {struct.__name__} {{ {' '.join(body)} }};"


def _constructor_fields(struct: str, members: dict[str, CType], rival_lengths: Collection[int]) -> list[list[str]]:
    names = list(members)
    if struct in _WHOLE_ONLY:
        return [names]
    # With one integer, a constructor would turn any number into the struct.
    skipped = {*rival_lengths, *([1] if names and members[names[0]].kind == "integer" else [])} - {len(names)}
    by_length = {length: names[:length] for length in range(1, len(names) + 1) if length not in skipped}
    by_length |= {len(other.split()): other.split() for other in _OTHER_CONSTRUCTORS.get(struct, ())}
    return list(by_length.values())


def _defaults(struct: Any) -> dict[str, Any]:
    made = {field.name: field.default_factory() for field in fields(struct) if field.default_factory is not MISSING}
    return made | {field.name: field.default for field in fields(struct) if field.default is not MISSING}


def _member(name: str, ctype: CType, default: Any, synonym: str | None) -> str:
    spelling, extent = type_spelling(ctype), f"[{ctype.length}]" if ctype.element else ""
    member = f"{spelling} {name}{extent} = {'{}' if default is None else literal(ctype, default)};"
    return f"union {{ {member} {spelling} {synonym}; }};" if synonym else member


def _constructor(struct: str, members: list[tuple[str, CType]]) -> str:
    params = [f"const {(array_spelling if c.element else type_spelling)(c)}& {name}" for name, c in members]
    assigned = ", ".join(f"{name}({name})" for name, ctype in members if not ctype.element)
    copied = " ".join(f"{name}.copy_to(this->{name});" for name, ctype in members if ctype.element)
    return f"constexpr {struct}({', '.join(params)}) {': ' * bool(assigned)}{assigned} {{ {copied} }}"
