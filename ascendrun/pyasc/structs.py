"""pyasc's structs: those that a user declares, and the parameter structs where it differs from C++."""

import dataclasses
from typing import Any, NamedTuple

from ascendrun import lang
from ascendrun.device.running import is_in_kernel
from ascendrun.pyasc.crossing import Handle, lower
from ascendrun.pyasc.missing import refuse
from ascendrun.pyasc.scalars import number, warn
from ascendrun.report.faults import illegal


class Struct(lang.Struct, abstract=True):
    """On the host its members are plain numbers that wrap as in ctypes. In a kernel they are typed scalars."""

    def _convert(self, name: str, value: Any) -> Any:
        member = self.struct_fields[name]
        if not isinstance(member, lang.Field) or member.length is not None:
            return for_core(super()._convert(name, value)) if is_in_kernel() else super()._convert(name, value)
        if is_in_kernel():
            return number(value, member.dtype)
        wraps = isinstance(value, int) and member.dtype.is_int()
        return super()._convert(name, member.dtype.wrap(value) if wraps else value)

    @classmethod
    def get_field(cls, name: str) -> Any:
        return cls.struct_fields[name]

    def create_local(self) -> Any:
        return for_core(self)

    def addressof(self) -> int:
        refuse("Struct.addressof (pack gives the bytes)")


def for_core(value: Any) -> Any:
    """A core's own copy of a struct."""
    return type(value)(**vars(value)) if isinstance(value, Struct) else value


class _Constructor(NamedTuple):
    order: str = ""  # the positional arguments, where they are not in the order of the fields
    defaults: dict[str, Any] | None = None
    keywords: dict[str, str] | None = None  # pyasc's, with the fields that they set


_ONE_REPEAT = _Constructor(defaults={"repeat_times": 1})
_LOAD_3D_SIZES = ("l1_h", "l1_w", "channel_size", "k_extension", "m_extension")
_MMAD_FORMS = (
    ("is_bias", "fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b"),
    ("unit_flag", "cmatrix_source", "cmatrix_init_val"),
)
_CONSTRUCTORS = {
    "CopyRepeatParams": _Constructor(
        defaults=dict.fromkeys(("dst_stride", "src_stride", "dst_repeat_size", "src_repeat_size"), 0)
    ),
    "DataCopyEnhancedParams": _Constructor(
        keywords={f"{name}_in": name for name in ("deq_value", "sid_store_mode", "is_relu", "pad_mode", "pad_value")}
    ),
    "FixpipeConfig": _Constructor(keywords={"layout": "format"}),
    "FixpipeParamsV220": _Constructor(
        "n_size m_size src_stride dst_stride quant_pre deq_scalar nd_num src_nd_stride dst_nd_stride relu_en"
        " unit_flag is_channel_split"
    ),
    "GatherMaskParams": _Constructor(defaults={"repeat_times": 1, "src0_repeat_stride": 0, "src1_repeat_stride": 0}),
    "LoadData2DParams": _ONE_REPEAT,
    "LoadData2dTransposeParams": _ONE_REPEAT,
    "LoadData3DParamsV2": _Constructor(
        f"pad_list {' '.join(_LOAD_3D_SIZES)} k_start_pt m_start_pt stride_w stride_h filter_w filter_h"
        " dilation_filter_w dilation_filter_h en_transpose pad_value filter_size_w filter_size_h f_matrix_ctrl",
        dict.fromkeys(_LOAD_3D_SIZES, 1),
    ),
    "LoadDataRepeatParam": _Constructor("repeat_time repeat_stride repeat_mode"),
    "MmadParams": _Constructor(" ".join(("m", "n", "k", *_MMAD_FORMS[0], *_MMAD_FORMS[1]))),
    "MrgSort4Info": _Constructor(defaults={"valid_bit": 15}),
}


class _Preset(Handle):
    """A ready-made struct, which pyasc takes called or not."""

    def __init__(self, params: Any) -> None:
        self.device = params

    def __call__(self) -> "_Preset":
        return self


class ParamsType(type):
    """Builds a parameter struct of the device from the arguments of pyasc's constructor."""

    _struct: Any

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        order, defaults, keywords = _CONSTRUCTORS.get(cls.__name__, _Constructor())
        names = order.split() or [field.name for field in dataclasses.fields(cls._struct)]
        given = dict(zip(names, args, strict=False))
        given |= {(keywords or {}).get(name, name): value for name, value in kwargs.items()}
        if len(given) != len(args) + len(kwargs):
            raise illegal(f"{cls.__name__} is given too many values, or one twice", f"it takes {', '.join(names)}")
        values = {name: lower(value) for name, value in given.items() if value is not None}
        if cls.__name__ == "MmadParams" and values and not any(set(form) <= set(values) for form in _MMAD_FORMS):
            help = f"give all of {', '.join(_MMAD_FORMS[1])}"
            warn("pyasc drops every argument of a MmadParams that is not given in full", help)
        return cls._struct(**(defaults or {}) | values)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls._struct)


def params_type(struct: type) -> ParamsType:
    presets = {name: _Preset(value) for name, value in vars(struct).items() if isinstance(value, struct)}
    return ParamsType(struct.__name__, (), {"_struct": struct, **presets})
