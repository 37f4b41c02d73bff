"""Keys are worked out by hand: the fields go from bit 0 up, and a UINT holds its value's index."""

import pytest

from ascendrun.errors import BadInput
from ascendrun.project.template_key import TemplateKeys

DECLARED = (
    "ASCENDC_TPL_BOOL_DECL(flag, 0, 1), ASCENDC_TPL_UINT_DECL(size, 4, 2, 2, 0, 2, 8, 9, 64),"
    " ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16, ASCENDC_TPL_OUTPUT(0)),"
)
SELECTED = (
    "ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_BF16), ASCENDC_TPL_BOOL_SEL(flag, 1),"
    " ASCENDC_TPL_UINT_SEL(size, 1, 9U, 64), ASCENDC_TPL_TILING_STRUCT_SEL(ns::Wide), ASCENDC_TPL_KERNEL_TYPE_SEL(7)),"
    " ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT), ASCENDC_TPL_BOOL_SEL(flag, 0),"
    " ASCENDC_TPL_UINT_SEL(size, 0, 1, 1, 2)),"
)


def test_keys_and_what_they_stand_for():
    keys = TemplateKeys(DECLARED, SELECTED, {})
    assert sorted(keys.keys()) == [0b0010, 0b0100, 0b1001, 0b1011, 27 << 5 | 0b1001, 27 << 5 | 0b1011]
    assert keys.instance(27 << 5 | 0b1011) == (("1", "64", "bfloat16_t"), "1, 2", "ns::Wide")
    assert keys.instance(0b0100) == (("0", "2", "float"), None, None)


@pytest.mark.parametrize("key", [0b0011, 0b11111, 1 << 13 | 0b1001])
def test_a_key_that_is_not_selected_has_no_instance(key):
    assert TemplateKeys(DECLARED, SELECTED, {}).instance(key) is None


def test_a_tied_type_leaves_only_the_tensors_own():
    keys = TemplateKeys(DECLARED, SELECTED, {("OUTPUT", 0): ("DT_BF16", "FORMAT_ND")})
    assert sorted(keys.keys()) == [27 << 5 | 0b1001, 27 << 5 | 0b1011]


def test_a_value_that_is_not_declared_is_refused():
    with pytest.raises(BadInput, match="gives size the value 65"):
        TemplateKeys(DECLARED, SELECTED.replace("64", "65"), {})
