"""`sweep` on projects, with nothing written for it."""

import shlex
import shutil
from pathlib import Path

import pytest

SWEPT = Path(__file__).parent / "projects" / "swept"
ROW_SCALE = Path(__file__).parents[2] / "examples" / "row_scale"


@pytest.fixture
def sweep(cli_json):
    return lambda options, code=0: cli_json("sweep", SWEPT, "--soc", "910B1", *shlex.split(options), code=code)


def source_at(finding):
    place = finding["locations"][0]
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1]


def test_every_column_and_optional_input_is_tried_and_a_key_out_of_reach_is_named(sweep):
    facts = sweep("--op Copy --strict")
    assert {case["dtype"] for case in facts["cases"]} == {"fp32", "int16"}
    assert {"unused" in case.get("shapes", {}) for case in facts["cases"]} == {False, True}
    assert facts["tiling_keys"] == {"reached": [1, 2], "never_reached": [3]}
    assert not facts["compared"] and facts["passed"] > 40 and not facts["unsure"]


@pytest.mark.parametrize(("bug", "kind"), [("DROPS_THE_TAIL", "undefined"), ("REUSES_THE_TILE", "race")])
def test_a_bug_is_found_and_its_smallest_case_repeats_it(sweep, cli_json, bug, kind):
    [failure] = sweep(f"--op Copy --dtype fp32 -D {bug}", code=3)["failures"]
    repeated = cli_json(failure["command"].removeprefix("ascendrun"), code=3)
    assert {each["kind"] for each in failure["findings"]} == {each["kind"] for each in repeated["findings"]} == {kind}


def test_a_crash_in_the_tiling_fails_its_case_alone(sweep):
    facts = sweep("--op Copy --dtype fp32 --short -D DIVIDES_BY_ZERO", code=3)
    [failure] = facts["failures"]
    assert failure["smallest"]["shape"] == [1] and facts["passed"] > 3
    assert "100 / " in source_at(failure["findings"][0])


def test_a_store_to_an_input_is_a_warning(sweep):
    assert sweep("--op Copy --dtype fp32 --shape 40 -D STORES_TO_ITS_INPUT")["warned"]
    [finding] = sweep("--op Copy --dtype fp32 --shape 40 -D STORES_TO_ITS_INPUT --strict", code=3)["findings"]
    assert finding["severity"] == "warning" and "DataCopyPad(source[at]" in source_at(finding)


def test_shapes_are_found_by_trying_and_indices_stay_in_range(sweep, tree):
    tree({"rows.py": "def golden(table, indices):\n    return table[indices]\n"})
    facts = sweep("--op TakeRows --strict --reference rows.py")
    assert facts["compared"] and facts["passed"] > 10 and facts["refused"]
    assert any("indices" in guess and "--values" in guess for guess in facts["guesses"])


def test_indices_that_the_user_gives_are_taken_as_they_are(sweep):
    options = "--op TakeRows --shape table=4,64 --shape indices=3 --short --values indices="
    assert sweep(options + "0:3")["passed"]
    assert "out-of-bounds" in [each["kind"] for each in sweep(options + "0,1,900", code=3)["findings"]]


def test_wrong_numbers_fail(sweep, tree):
    tree({"nearly.py": "def golden(x, unused):\n    x[..., 700:] += 1\n    return x\n"})
    [failure] = sweep("--op Copy --dtype fp32 --reference nearly.py", code=1)["failures"]
    assert failure["smallest"]["shape"] == [701]


def test_a_sweep_in_which_nothing_ran_is_no_pass(sweep):
    assert "only on Tuesdays" in sweep("--op Fussy", code=2)["error"]


def test_shapes_that_go_together_come_from_the_example(cli_json):
    facts = cli_json("sweep", ROW_SCALE, "--short", "--strict")
    assert "test_aclnn_row_scale.cpp" in facts["families"][0]["origin"]
    assert all(case["shapes"]["gamma"] == [case["shape"][-1:]] for case in facts["cases"] if "gamma" in case["shapes"])
    assert facts["compared"] and len({tuple(case["shape"]) for case in facts["cases"]}) > 5


def planted(old, new, file):
    shutil.copytree(ROW_SCALE, "planted")
    source = Path("planted", file)
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))


def test_a_shape_that_the_reference_takes_too_is_no_excuse(cli_json):
    planted("set_columns(columns)", "set_columns(columns < 64 ? columns : 64)", "op_host/row_scale_tiling.cpp")
    failures = cli_json("sweep planted --short", code=3)["failures"]
    assert failures and all(each["smallest"]["shape"][-1] > 64 for each in failures)


def test_an_optional_input_that_fails_in_every_shape_is_shown_as_unsure(cli_json):
    planted("biasGm_[column]", "biasGm_[column + 100000]", "op_kernel/row_scale.cpp")
    [doubt] = cli_json("sweep planted --dtype fp32 --soc 910B1 --cases 3 --junit report.xml")["unsure"]
    assert "bias" in doubt["reason"] and doubt["findings"][0]["kind"] == "out-of-bounds"
    assert doubt["reason"] in Path("report.xml").read_text()


def test_an_example_that_is_too_large_to_vary_is_shrunk(cli_json):
    planted("xShape = {6, 40}", "xShape = {600000, 40}", "examples/test_aclnn_row_scale.cpp")
    assert cli_json("sweep planted --short --strict")["passed"] > 3


def test_a_kernel_of_many_calls_gets_smaller_cases(sweep):
    facts = sweep("--op Copy --dtype fp32 --short -D TILE=1")
    assert 1000 < max(case["shape"][0] for case in facts["cases"]) < 50_000
    assert any("cases end near" in each for each in facts["guesses"])
