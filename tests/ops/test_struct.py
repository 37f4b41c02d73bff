import ctypes

import pytest

from ascendrun import lang as asc
from ascendrun.errors import BadInput


class Inner(asc.Struct):
    flag = asc.Field(asc.uint8, default=1)
    scale = asc.Field(asc.float32, default=0.5, name="Scale")


class Outer(asc.Struct):
    tag = asc.Field(asc.int8)
    total_num = asc.Field(asc.int64, name="totalNum")
    dims = asc.Field(asc.int16, length=3)
    inner = asc.StructField(Inner)
    pair = asc.StructField(Inner, length=2)
    last = asc.Field(asc.bool_)


class CInner(ctypes.Structure):
    _fields_ = (("flag", ctypes.c_uint8), ("scale", ctypes.c_float))


class COuter(ctypes.Structure):
    _fields_ = (
        ("tag", ctypes.c_int8),
        ("total_num", ctypes.c_int64),
        ("dims", ctypes.c_int16 * 3),
        ("inner", CInner),
        ("pair", CInner * 2),
        ("last", ctypes.c_bool),
    )


def example():
    return Outer(tag=-3, total_num=2**40, dims=[1, -2, 3], inner=Inner(flag=7, scale=0.1), last=True)


def test_layout_and_padding_are_those_of_c():
    c = COuter(-3, 2**40, (1, -2, 3), (7, 0.1), ((1, 0.5), (1, 0.5)), True)
    assert Outer.size() == ctypes.sizeof(c)
    assert example().pack() == bytes(c)
    assert Outer.unpack(bytes(c)) == example()
    assert example().inner.scale == c.inner.scale != 0.1


def test_pack_caps_alignment():
    class Packed(asc.Struct, pack=1):
        a = asc.Field(asc.uint8)
        b = asc.Field(asc.uint32)

    assert Packed(a=1, b=2).pack() == b"\x01\x02\x00\x00\x00"


def test_half_precision_fields():
    class Halves(asc.Struct):
        a = asc.Field(asc.float16)
        b = asc.Field(asc.bfloat16)

    assert Halves(a=1.0, b=-2.0).pack() == b"\x00\x3c\x00\xc0"
    assert Halves.unpack(b"\x00\x3c\x00\xc0").to_dict() == {"a": 1.0, "b": -2.0}


def test_dict_uses_c_names():
    inner = {"flag": 1, "Scale": 0.5}
    expected = {
        "tag": 0,
        "totalNum": 0,
        "dims": [0, 0, 0],
        "inner": inner,
        "pair": [inner] * 2,
        "last": False,
    }
    assert Outer().to_dict() == expected


def test_copies_and_defaults_share_nothing():
    original = Outer()
    twin = original.copy()
    twin.dims[0] = twin.inner.flag = twin.pair[0].flag = twin.tag = 9
    assert (original.dims[0], original.inner.flag, original.pair[0].flag, original.tag) == (0, 1, 1, 0)
    assert twin.pair[1].flag == Outer().inner.flag == 1


def test_a_field_may_be_named_like_a_method():
    class Sized(asc.Struct):
        size = asc.Field(asc.uint16)

    assert (Sized(size=5).size, Sized.size()) == (5, 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Outer(tag=128), "Outer.tag is of type int8 and cannot hold 128"),
        (lambda: Outer(total_num=1.5), "totalNum"),
        (lambda: Outer(last=2), "cannot hold 2"),
        (lambda: Outer(dims=[1, 2]), "array of 3"),
        (lambda: Outer(inner=3), "of type Inner"),
        (lambda: Outer(tga=1), "no field tga"),
        (lambda: Inner(flag=-1), "cannot hold -1"),
        (lambda: Inner(scale=1e39), "float32"),
        (lambda: Inner.unpack(b"123"), "8 bytes, not 3"),
    ],
)
def test_what_does_not_fit_is_refused(make, message):
    with pytest.raises(BadInput, match=message):
        make()


def test_an_array_element_out_of_range_is_refused_when_packed():
    struct = Outer()
    struct.dims[1] = 40000
    with pytest.raises(BadInput, match=r"dims\[1\]"):
        struct.pack()
