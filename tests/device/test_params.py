"""Parameter structs become dataclasses on first use, which must not show."""

import dataclasses

import pytest

from ascendrun.device.declare.c_types import API_TYPES, U16, BitMask, Params


@pytest.fixture
def struct():
    known = dict(API_TYPES)

    class Extent(Params):
        rows: U16
        gaps: BitMask = dataclasses.field(default_factory=list)

    yield Extent
    API_TYPES.clear()
    API_TYPES.update(known)


def test_the_first_is_like_the_later_ones(struct):
    first, second = struct(3), struct(rows=3)
    assert vars(first) == {"rows": 3, "gaps": []}
    assert first == second != struct(4)
    assert first.gaps is not second.gaps
    assert repr(first).endswith("Extent(rows=3, gaps=[])")


def test_the_first_refuses_wrong_arguments(struct):
    with pytest.raises(TypeError, match="columns"):
        struct(3, columns=1)
    assert struct(3).rows == 3


def test_the_first_may_be_of_a_subclass(struct):
    class Doubled(struct):
        def __init__(self, rows):
            super().__init__(2 * rows)

    assert vars(Doubled(4)) == {"rows": 8, "gaps": []}
