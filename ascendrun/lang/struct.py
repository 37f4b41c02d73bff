"""C structs declared in Python, for tiling data that must match its C++ twin byte for byte."""

import math
from functools import cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ascendrun.device.declare.c_types import Params, Passed, camel_case, fields_of
from ascendrun.device.memory.scalar_access import read_global
from ascendrun.dtypes import DType, float32
from ascendrun.errors import BadInput

StructT = TypeVar("StructT", bound="Struct")


class _Member:
    """One member of a struct: a single element, or with `length` a fixed-size array held as a list."""

    element_bytes: int
    alignment: int

    def __init__(self, default: Any, name: str | None, length: int | None) -> None:
        if length is not None and length < 1:
            raise BadInput(f"an array field needs a length of at least 1, not {length}")
        self.default = default
        self.name = name
        self.length = length

    if TYPE_CHECKING:
        # Instances hold plain values. This only tells type checkers so.
        def __get__(self, instance: object, owner: type) -> Any: ...
        def __set__(self, instance: object, value: Any) -> None: ...

    @property
    def nbytes(self) -> int:
        return self.element_bytes * (self.length or 1)

    def initial(self) -> Any:
        if self.length is None or np.ndim(self.default) > 0:
            return self.default
        return [self.default] * self.length

    def convert(self, value: Any, label: str) -> Any:
        """The value as the member holds it."""
        if self.length is None:
            return self.convert_element(value, label)
        if np.ndim(value) != 1 or len(value) != self.length:
            raise BadInput(f"{label} is an array of {self.length} elements and cannot hold {value!r}")
        return [self.convert_element(item, f"{label}[{index}]") for index, item in enumerate(value)]

    def encode(self, value: Any) -> bytes:
        return b"".join(map(self.encode_element, [value] if self.length is None else value))

    def decode(self, data: bytes) -> Any:
        step = self.element_bytes
        items = [self.decode_element(data[start : start + step]) for start in range(0, len(data), step)]
        return items[0] if self.length is None else items

    def convert_element(self, value: Any, label: str) -> Any:
        raise NotImplementedError

    def encode_element(self, value: Any) -> bytes:
        raise NotImplementedError

    def decode_element(self, data: bytes) -> Any:
        raise NotImplementedError


class Field(_Member):
    """A number. `name` is its C name, and `enum` the C enum type that it stands for, if any."""

    def __init__(
        self,
        dtype: DType,
        default: Any = 0,
        name: str | None = None,
        enum: str | None = None,
        *,
        length: int | None = None,
    ) -> None:
        if dtype.bits < 8:
            raise BadInput(f"a struct field cannot be of type {dtype}")
        super().__init__(default, name, length)
        self.dtype = dtype
        self.enum = enum
        self.element_bytes = self.alignment = dtype.itemsize

    def convert_element(self, value: Any, label: str) -> Any:
        dtype = self.dtype
        if dtype.is_float():
            if isinstance(value, Real | np.generic):
                with np.errstate(over="ignore"):
                    rounded = float(dtype.scalar(float(value)))
                if math.isfinite(rounded) or not math.isfinite(value):
                    return rounded
        elif isinstance(value, Integral | np.bool_):
            whole = int(value)
            if dtype.is_int() and dtype.wrap(whole) == whole:
                return whole
            if not dtype.is_int() and whole in (0, 1):
                return bool(whole)
        raise BadInput(f"{label} is of type {dtype} and cannot hold {value!r}")

    def encode_element(self, value: Any) -> bytes:
        return np.array(value, self.dtype.numpy).tobytes()

    def decode_element(self, data: bytes) -> Any:
        return np.frombuffer(data, self.dtype.numpy).item()


class StructField(_Member):
    """A struct inside a struct, or a tiling of the library's such as `TCubeTiling`. It is held by value."""

    def __init__(
        self,
        struct_cls: Any,
        default: Any = None,
        name: str | None = None,
        *,
        length: int | None = None,
    ) -> None:
        super().__init__(struct_cls() if default is None else default, name, length)
        self.struct_cls = struct_cls
        self._layout = _layout_of(struct_cls)
        self.element_bytes = self._layout._size
        self.alignment = self._layout._alignment

    def convert_element(self, value: Any, label: str) -> Any:
        if not isinstance(value, self.struct_cls):
            raise BadInput(f"{label} is of type {self.struct_cls.__name__} and cannot hold {value!r}")
        return Struct.copy(value) if isinstance(value, Struct) else self.struct_cls(**vars(as_struct(value)))

    def encode_element(self, value: Any) -> bytes:
        return Struct.pack(as_struct(value))

    def decode_element(self, data: bytes) -> Any:
        struct = self._layout.unpack(data)
        return struct if self._layout is self.struct_cls else self.struct_cls(**vars(struct))


class Struct:
    """Base of C structs. Declare members in order as `Field` or `StructField`; those not given are zero.

    `pack` caps the alignment of members, like `#pragma pack`. A member may be called `size` or `copy`:
    it hides that method on instances only, so generic code calls the methods through the class.
    """

    struct_fields: ClassVar[dict[str, _Member]] = {}
    _offsets: ClassVar[dict[str, int]] = {}
    _size: ClassVar[int] = 0
    _alignment: ClassVar[int] = 1

    def __init_subclass__(cls, pack: int = 8, abstract: bool = False) -> None:
        if abstract:  # another base of structs
            return
        own = {name: member for name, member in vars(cls).items() if isinstance(member, _Member)}
        cls.struct_fields = cls.struct_fields | own
        if not cls.struct_fields:
            raise BadInput(f"the struct {cls.__name__} has no fields")
        cls._offsets = dict(cls._offsets)
        end = cls._size
        for name, member in own.items():
            delattr(cls, name)
            alignment = min(member.alignment, pack)
            cls._alignment = max(cls._alignment, alignment)
            cls._offsets[name] = end + -end % alignment
            end = cls._offsets[name] + member.nbytes
        cls._size = end + -end % cls._alignment

    def __init__(self, **values: Any) -> None:
        initial = {name: member.initial() for name, member in self.struct_fields.items()}
        for name, value in (initial | values).items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.struct_fields:
            raise BadInput(f"the struct {type(self).__name__} has no field {name}")
        object.__setattr__(self, name, self._convert(name, value))

    def _convert(self, name: str, value: Any) -> Any:
        member = self.struct_fields[name]
        return member.convert(value, f"{type(self).__name__}.{member.name or name}")

    @classmethod
    def size(cls) -> int:
        """What `sizeof` gives in C."""
        return cls._size

    def pack(self) -> bytes:
        """The struct's bytes, with zeros as padding."""
        data = bytearray(self._size)
        for name, member in self.struct_fields.items():
            start = self._offsets[name]
            # Converted again, since an element of an array can be assigned unseen.
            data[start : start + member.nbytes] = member.encode(self._convert(name, getattr(self, name)))
        return bytes(data)

    @classmethod
    def unpack(cls: type[StructT], data: bytes) -> StructT:
        if len(data) != cls._size:
            raise BadInput(f"the struct {cls.__name__} takes {cls._size} bytes, not {len(data)}")
        struct = object.__new__(cls)
        for name, member in cls.struct_fields.items():
            start = cls._offsets[name]
            object.__setattr__(struct, name, member.decode(data[start : start + member.nbytes]))
        return struct

    @classmethod
    def load(cls: type[StructT], address: Any) -> StructT:
        """Inside a kernel, read the struct from global memory."""
        return cls.unpack(read_global(address, cls._size))

    def copy(self: StructT) -> StructT:
        """A copy that shares nothing with this struct."""
        twin = object.__new__(type(self))
        for name in self.struct_fields:
            value = getattr(self, name)
            shared = isinstance(value, list | Struct | Params)
            object.__setattr__(twin, name, self._convert(name, value) if shared else value)
        return twin

    def to_dict(self) -> dict[str, Any]:
        """The members under their C names, as plain numbers, lists and dicts."""
        fields = self.struct_fields.items()
        return {member.name or name: _plain(getattr(self, name)) for name, member in fields}

    def __bytes__(self) -> bytes:
        return Struct.pack(self)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.struct_fields)
        return f"{type(self).__name__}({members})"


def members_of(tiling: Any) -> dict[str, Field]:
    """The fields of one of the library's tilings, as the members of a struct."""
    members = {}
    for name, ctype in fields_of(tiling).items():
        number = ctype.element or ctype
        dtype = float32 if number.kind is Passed.FLOAT else number.width
        if dtype is None:
            raise BadInput(f"{tiling.__name__} is no tiling, and a struct cannot hold it")
        c_name = tiling.cpp_names.get(name, camel_case(name))
        members[name] = Field(dtype, getattr(tiling, name, 0), c_name, length=ctype.length or None)
    return members


@cache
def _layout_of(kind: Any) -> type[Struct]:
    if not isinstance(kind, type) or not issubclass(kind, Struct | Params):
        raise BadInput(f"a StructField holds a struct or a tiling of the library's, not {kind!r}")
    return kind if issubclass(kind, Struct) else type(kind.__name__, (Struct,), members_of(kind))


def as_struct(value: Any) -> Struct:
    return value if isinstance(value, Struct) else _layout_of(value.__class__)(**vars(value))


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return Struct.to_dict(as_struct(value)) if isinstance(value, Struct | Params) else value
