"""pyasc's structs: those that a user declares, and its constructors of the parameter structs."""

from functools import cache
from typing import Any

from ascendrun import lang
from ascendrun.device.declare.c_types import fields_of
from ascendrun.device.running import is_in_kernel
from ascendrun.lang.struct import members_of
from ascendrun.pyasc.values.crossing import Handle, lower
from ascendrun.pyasc.values.missing import refuse
from ascendrun.pyasc.values.scalars import number, warn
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


@cache
def tiling_type(tiling: type) -> type[Struct]:
    """One of the library's tilings as pyasc has it: a struct, which a launch takes. `lower` gives the device's."""
    return type(tiling.__name__, (Struct,), {**members_of(tiling), "stands_for": tiling})


def for_core(value: Any) -> Any:
    """A core's own copy of a struct."""
    return type(value)(**vars(value)) if isinstance(value, Struct) else value


class _Preset(Handle):
    """A ready-made struct, which pyasc takes called or not."""

    def __init__(self, params: Any) -> None:
        self.on_core = params

    def __call__(self) -> "_Preset":
        return self


class ParamsType(type):
    """Builds a parameter struct of the device from the arguments of pyasc's constructor."""

    _struct: Any

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        order, defaults, keywords, groups = cls._struct.in_pyasc
        names = order.split() or list(fields_of(cls._struct))
        given = dict(zip(names, args, strict=False))
        given |= {keywords.get(name, name): value for name, value in kwargs.items()}
        if len(given) != len(args) + len(kwargs):
            raise illegal(f"{cls.__name__} is given too many values, or one twice", f"it takes {', '.join(names)}")
        values = {name: lower(value) for name, value in given.items() if value is not None}
        if groups and values and not any(set(group) <= set(values) for group in groups):
            help = f"give all of {', '.join(groups[-1])}"
            warn(f"pyasc drops every argument of a {cls.__name__} that is not given in full", help)
        return cls._struct(**defaults | values)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls._struct)


def params_type(struct: type) -> ParamsType:
    presets = {name: _Preset(value) for name, value in vars(struct).items() if isinstance(value, struct)}
    return ParamsType(struct.__name__, (), {"_struct": struct, **presets})
