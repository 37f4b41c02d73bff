"""Copies and the cube in C++. The order of all arguments is that of the vendor's headers."""

import pytest

PRINTS = {
    "structs": "16 2 3 4 1 1\n5 7 3\n3 4 20\n6 0\n8 1\n",
    "struct_forms": "16 16 16\n",
}


@pytest.mark.parametrize("name", PRINTS)
def test_a_scene_prints_what_was_worked_out_by_hand(compiler, scene, name):
    result = scene("cube", name)
    assert result.printed == PRINTS[name]
    assert result.findings == []


def test_a_wait_for_unit_flags_names_its_line(scene):
    result = scene("cube", "never_released", code=3)
    assert result.findings == [("error", "deadlock")]
    assert result.lines()[-1].startswith("Fixpipe(")
