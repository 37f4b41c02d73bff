import csv

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun.errors import BadInput
from ascendrun.host.plan import plan_for_shapes
from ascendrun.host.reference import compare_with_reference, generate_inputs
from ascendrun.ops import Attribute, Input, Kernel, Launch, Operator, Output
from ascendrun.ops.add import OPERATOR as ADD
from ascendrun.project.definition import Attr, Definition, Port
from ascendrun.project.golden_cases import listed_cases
from ascendrun.project.golden_data import with_listed_data
from ascendrun.project.layout import Project

TYPES, ND = ["DT_FLOAT", "DT_FLOAT16", "DT_INT32"], ["FORMAT_ND"] * 3
DEFINITION = Definition(
    "PickV2",
    [Port("x", "list", TYPES, ND), Port("at", "optional", ["DT_INT64"] * 3, ND)],
    [Port("y", "required", TYPES, ND)],
    [Attr("axis", "Int", False, 0)],
    ["ascend910b"],
)
OPERATOR = Operator(
    "PickV2",
    [Input("x", is_list=True), Input("at", dtype=dtypes.int64, optional=True)],
    [Kernel(ADD.kernels[0].entry, lambda case: Launch(1))],
    golden=lambda case, x, at: x[0],
    dtypes=[dtypes.float32, dtypes.float16, dtypes.int32],
    attributes=[Attribute("axis", 0)],
    outputs=[Output("y", shape=lambda case: case.inputs[0][0].shape)],
)
ROW = {
    "testcase_name": "plain",
    "op_name": "pick_v2",
    "input_shapes": "(((400,), (2, 300)), (3,))",
    "input_dtypes": "(('float32',), 'int64')",
    "output_shapes": "((400,),)",
    "output_dtypes": "['float32']",
}


@pytest.fixture
def listing(tmp_path):
    def read(*changes, encoding="utf-8"):
        rows, file = [ROW | each for each in changes], tmp_path / "tests" / "st" / "arch35" / "cases.csv"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", newline="", encoding=encoding) as stream:
            writer = csv.DictWriter(stream, list({column: None for row in rows for column in row}))
            writer.writeheader()
            writer.writerows(rows)
        (file.parent / "tilings.csv").write_text("caseName,m,k\nfirst,1,2\n")
        return listed_cases(Project(tmp_path), DEFINITION)

    return read


@pytest.fixture
def drawn(listing):
    def draw(**change):
        [case] = listing(change).cases
        plan = plan_for_shapes(with_listed_data(OPERATOR, case), case.settings)
        return plan, generate_inputs(plan, 0)

    return draw


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_rows_become_settings_the_smallest_first(listing, encoding):
    small = {"testcase_name": "small", "input_shapes": "[[[4]], None]", "attributes": "{'axis': 1, 'other': 2}"}
    found = listing({"remark": "常规"}, small, encoding=encoding)
    assert ([case.name for case in found.cases], found.unfit) == (["small", "plain"], [])
    assert found.cases[0].place.endswith("cases.csv:3")
    assert found.cases[0].settings.attributes == {"axis": 1}
    assert found.cases[0].settings.tensor_shapes == {"x": ((4,),)}
    assert found.cases[1].settings.tensor_shapes == {"x": ((400,), (2, 300)), "at": ((3,),)}
    assert found.cases[1].settings.tensor_types == {"x": dtypes.float32, "at": dtypes.int64, "y": dtypes.float32}


@pytest.mark.parametrize("change", [{"is_enabled": "FALSE"}, {"is_enabled": "0"}, {"op_name": "pick"}])
def test_a_row_that_is_off_or_another_operators_is_passed_over(listing, change):
    assert listing(change) == ([], [])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"output_dtypes": "('float16',)"}, "fit no column"),
        ({"input_formats": "('FRACTAL_NZ', 'ND')"}, "fit no column"),
        ({"output_dtypes": "('hifloat8',)"}, "no element type hifloat8"),
        ({"input_shapes": "(None, (3,))"}, "no shape for x"),
        ({"input_shapes": "((1,), (1,), (1,))"}, "it has 3 inputs"),
        ({"input_shapes": "(3, 4)"}, "not nested as the definition asks"),
        ({"attributes": "open('made', 'w')"}, "its attributes is not a Python literal"),
    ],
)
def test_a_row_that_cannot_run_says_why_and_spoils_no_other(listing, change, reason):
    found = listing(change, {"input_formats": "('NCHW',)", "output_shapes": "ELEWISE"})
    assert len(found.cases) == len(found.unfit) == 1
    assert "cases.csv:2: " in found.unfit[0]
    assert reason in found.unfit[0]


def test_each_tensor_is_drawn_from_its_own_range(drawn):
    _, [(first, second), at] = drawn(input_data_ranges="(((10, 11), (-1, None, nan, -inf)), (7, 7))")
    assert 10 <= first.min() < 10.1 < 10.9 < first.max() <= 11
    assert (np.isnan(second).sum(), np.isneginf(second).sum()) == (1, 1)
    assert -1 <= second[np.isfinite(second)].min() < 1.9 < np.nanmax(second) <= 2
    assert at.tolist() == [7, 7, 7]


def test_a_range_is_cut_to_the_type(drawn):
    typed = {"input_data_ranges": "((-3.4e38, 3.4e38),)"}
    _, [(halves, _), _] = drawn(input_dtypes="('fp16', 'int64')", output_dtypes="('fp16',)", **typed)
    assert np.isfinite(halves).all()
    assert halves.max() > 60000
    _, [(whole, _), _] = drawn(input_dtypes="('int32', 'int64')", output_dtypes="('int32',)", **typed)
    assert whole.min() < -(2**30) < 2**30 < whole.max()


def test_an_attribute_with_an_inputs_name_gives_its_values(drawn):
    assert drawn(attributes="{'at': [5, 0, 2]}")[1][1].tolist() == [5, 0, 2]
    with pytest.raises(BadInput, match=r"cases.csv:2: the values of at do not fit int64 \[3\]"):
        drawn(attributes="{'at': [5, 0]}")


@pytest.mark.parametrize(
    ("dtype", "declared", "expected"),
    [
        ("float32", ("((0.01, 0.5),)", "1e-8"), (0.01, 2.0**-13)),
        ("float16", ("(((0.0001, 0.0001),),)", "(0.25,)"), (2.0**-10, 0.25)),
        ("int32", ("((0.01, 0.5),)", "0.5"), (0, 0)),
        ("int32", ("", "1"), (0, 1)),
    ],
)
def test_a_rows_tolerance_holds_where_it_is_wider_than_the_types(drawn, dtype, declared, expected):
    types = {"input_dtypes": f"('{dtype}', 'int64')", "output_dtypes": f"('{dtype}',)"}
    plan, inputs = drawn(precision_tolerances=declared[0], absolute_precision=declared[1], **types)
    assert compare_with_reference(plan, inputs, [inputs[0][0]])["y"].tolerance == expected
