"""What published operators write, beyond what the vendor's pages show."""

import pytest

PRINTS = {
    "older_spellings": "56 34 0 90\n",  # twice 0..7, twice 8..9, nothing, and their sum
    "intrinsics": "20 21\n",
    "core_numbers": "3 of 2\n",
    "scalars": "2.5 5 7\n4020\n"
    "DumpTensor: desc=1, addr=40, data_type=float16, position=UB, dump_size=2\n[65504.000000, -65504.000000]\n"
    "DumpTensor: desc=2, addr=2, data_type=uint8, position=GM, dump_size=2\n[32, 64]\n"
    "400 fc00 7e00 7d00 1 -32768\n16\n",
    "reserved_defaults": "3\n",
    "own_pool": "160 96 224 352 3\n",
    "form_of_the_950_unused": "loaded\n",
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_idiom_prints_what_was_worked_out_by_hand(compiler, scene, name):
    result = scene("idioms", name)
    assert result.printed == PRINTS[name]
    assert result.findings == []


def test_the_compilers_flags_are_what_orders_the_pipes(scene):
    assert scene("idioms", "intrinsics_without_flags", code=3).findings == [("error", "race")]


def test_a_field_that_only_older_chips_read_changes_nothing(scene):
    assert scene("idioms", "reserved_set").printed == "3\n"


def test_a_pool_of_the_users_is_held_to_its_memory(scene):
    assert scene("idioms", "own_pool_too_small", code=3).findings == [("error", "capacity")]


def test_a_form_of_the_950_is_a_fault_on_a2(scene):
    (finding,) = scene("idioms", "form_of_the_950_used", code=3).reply["findings"]
    assert "LoadData2DParamsV2 does not exist on Ascend910B1" in finding["message"]
