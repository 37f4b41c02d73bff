"""Copies and the cube in C++. The order of all arguments is that of the vendor's headers."""

import pytest

PRINTS = {
    "structs": "16 2 3 4 1 1\n5 7 3\n3 4 20\n6 0\n8 1\n",
    "unused_struct": "4 6 -2 7\n",
    "struct_forms": "16 16 16\n",
    "shape_from_tensors": "0 7 16 23\n",
    "padding_bits": "1\n",
    "raw_copies": "3 4 5 -1 -1 -1 -1 -1\n3 7 10 3\n0 7 16 23\n",
    "raw_product": "136 272 2176\n136 272 2176\n137 273 2177\n",
    "raw_quantisation": "64 96 32\n",
    "raw_window": "7 1 2\n",
}


@pytest.mark.parametrize("name", PRINTS)
def test_a_scene_prints_what_was_worked_out_by_hand(compiler, scene, name):
    result = scene("cube", name)
    assert result.printed == PRINTS[name]
    assert result.findings == []


def test_a_call_with_a_struct_that_is_not_simulated_is_refused_by_name(scene):
    assert "LoadData with LoadData3DParamsV1" in scene("cube", "unsimulated_struct", code=4).reply["error"]


def test_a_wait_for_unit_flags_names_its_line(scene):
    result = scene("cube", "never_released", code=3)
    assert result.findings == [("error", "deadlock")]
    assert result.lines()[-1].startswith("Fixpipe(")


def test_an_intrinsic_is_checked_as_its_call_is(scene):
    result = scene("cube", "raw_race", code=3)
    assert result.findings == [("error", "race")]
    assert [line.partition("(")[0] for line in result.lines()][:2] == ["copy_gm_to_ubuf", "copy_ubuf_to_gm"]
