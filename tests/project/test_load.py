"""`ascendrun.load`."""

from pathlib import Path

import numpy as np
import pytest

import ascendrun

BUNDLE = Path(__file__).parent / "projects" / "bundle"
EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_call_gives_the_output_and_changes_an_in_place_input():
    shift, acc = ascendrun.load(BUNDLE, "Shift", strict=True), np.zeros(3, np.int32)
    assert shift(acc, divisor=10, step_sizes=[0, 1, 2], op=2).tolist() == acc.tolist() == [-10, -11, -12]
    result = shift.run(acc, None, divisor=10, profile=True)
    assert result.outputs[0].tolist() == [1, 1, 1] and result.report.profile and not result.report.findings


def test_several_outputs_come_as_a_tuple():
    total, tensors = ascendrun.load(BUNDLE, op="SumList")([np.ones(2, np.int32)] * 3, shapes={"tensors": (1,)})
    assert (total.tolist(), tensors.tolist()) == ([8, 8], [3])


def test_torch_tensors_go_in_and_out():
    torch = pytest.importorskip("torch")
    y = ascendrun.load(BUNDLE, "Positives")(torch.tensor([4, -9, 2], dtype=torch.int32))
    assert torch.equal(y, torch.tensor([4, 2], dtype=torch.int32))


@pytest.mark.parametrize(("value", "timeout", "cause"), [(-1, None, "segmentation fault"), (-2, 1, "timed out")])
def test_a_crash_or_a_hang_in_the_kernel_is_an_exception(value, timeout, cause):
    with pytest.raises(ascendrun.LaunchFailed, match=cause) as failure:
        ascendrun.load(BUNDLE, "Positives", timeout)(np.array([value], np.int32))
    assert failure.value.report.findings[-1].locations[0].file.endswith("positives.cpp")


def test_the_operator_still_works_after_its_tiling_crashed():
    shift = ascendrun.load(BUNDLE, "Shift")
    with pytest.raises(ascendrun.LaunchFailed, match="division by zero"):
        shift(np.zeros(1, np.int32), divisor=0)
    assert shift(np.zeros(1, np.int32), divisor=50).tolist() == [3]


def test_a_python_operator_loads_too():
    x = np.zeros((2, 4), np.float32)
    assert ascendrun.load(EXAMPLES / "softmax", blocks=2)(x).tolist() == [[0.25] * 4] * 2


def test_mistakes_are_bad_input():
    with pytest.raises(ascendrun.BadInput, match="no option divisor"):
        ascendrun.load(BUNDLE, "Shift", divisor=1)
    with pytest.raises(ascendrun.BadInput, match="no attribute diviser"):
        ascendrun.load(BUNDLE, "Shift")(np.zeros(1, np.int32), diviser=1)
    with pytest.raises(ascendrun.BadInput, match="takes only int32, fp32"):
        ascendrun.load(BUNDLE, "Shift")(np.zeros(1, np.int8), divisor=1)
    with pytest.raises(ascendrun.BadInput, match="defines must be a dict"):
        ascendrun.load(BUNDLE, "Shift", defines=["A=1"])
    with pytest.raises(ascendrun.BadInput, match="shapes must be like"):
        ascendrun.load(BUNDLE, "Positives")(np.zeros(1, np.int32), shapes={"y": 1.5})
    with pytest.raises(ascendrun.BadInput, match="blocks must be a number"):
        ascendrun.load(BUNDLE, "Positives")(np.zeros(1, np.int32), blocks="2")
