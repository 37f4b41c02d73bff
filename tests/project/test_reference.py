import importlib.util
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun.errors import BadInput
from ascendrun.host.io.dataset import write_dataset
from ascendrun.host.plan import plan_for_arrays, plan_for_shapes
from ascendrun.host.reference import compare_with_reference, compute_goldens
from ascendrun.host.settings import Settings
from ascendrun.ops import Attribute, Input, Kernel, Launch, Operator, Output, Tolerance
from ascendrun.ops.add import OPERATOR as ADD
from ascendrun.project.reference import with_reference

SCALE = Operator(
    "scale",
    [Input("x"), Input("bias", optional=True), Input("more", optional=True, is_list=True)],
    [Kernel(ADD.kernels[0].entry, lambda case: Launch(1), attributes=[Attribute("tile", 8)])],
    golden=None,
    dtypes=[dtypes.float32, dtypes.float16, dtypes.bfloat16],
    attributes=[Attribute("factor", 2.0)],
    outputs=[Output("y"), Output("total", shape=lambda case: (1,))],
)
X = np.array([1, 2, 3], np.float32)


@pytest.fixture
def plan(workdir):
    def make(source, inputs=(X, None, None), spec="ref.py", torch=False, operator=SCALE, **attributes):
        Path("ref.py").write_text(dedent(source).lstrip("\n"))
        return plan_for_arrays(with_reference(operator, spec, torch), Settings(attributes=attributes), inputs)

    return make


@pytest.fixture
def goldens(plan):
    def compute(source, inputs=(X, None, None), **keywords):
        found = compute_goldens(plan(source, inputs, **keywords), inputs)
        return [None if each is None else each.astype(np.float64).tolist() for each in found]

    return compute


def test_it_gets_the_inputs_in_order_and_the_attributes_by_name(goldens):
    source = """
    def golden(x, bias, more, *, factor, tile):
        assert bias is None and type(more) is list
        return x * factor + more[1], tile
    """
    assert goldens(source, (X, None, [X, 10 * X]), factor=3.0) == [[13, 26, 39], [8]]


@pytest.mark.parametrize("spec", ["ref.py:twice", "ref.py:Spec.golden"])
def test_a_function_can_be_named(goldens, spec):
    source = """
    def twice(x, *_): return 2 * x, x.sum()
    class Spec: golden = twice
    """
    assert goldens(source, spec=spec) == [[2, 4, 6], [6]]


def test_it_need_not_take_an_attribute_until_that_changes_the_result(goldens):
    source = "\n\ndef golden(x, bias, more): return 2 * x, 6"
    assert goldens(source, tile=16) == [[2, 4, 6], [6]]
    with pytest.raises(BadInput, match=r"ref.py:1: TypeError: .* keyword argument 'factor'"):
        goldens(source, factor=3.0)


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "other.py", "--reference other.py: no such file"),
        ("", ".", "it is a folder"),
        ("", "ref.py:", "takes FILE.py or FILE.py:FUNCTION"),
        ("def forward(x): return golden(x)", "ref.py", "defines no golden; its functions are forward"),
        ("x = 1\ndef golden(:", "ref.py", "ref.py:2: SyntaxError"),
    ],
)
def test_what_is_wrong_on_its_face_is_refused_before_anything_runs(plan, source, spec, message):
    with pytest.raises(BadInput, match=message):
        plan(source, spec=spec)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return x.reshape(2, 2), 0", "ref.py:2: ValueError: cannot reshape"),
        ("import no_such_package", "ref.py:2: ModuleNotFoundError: No module named 'no_such_package'"),
        ("raise SystemExit(0)", "ref.py:2: SystemExit"),
        ("return x", "ref.py:1: golden must return one for each of y, total, but the number of its results is 1"),
        ("return x, 1, 2", "ref.py:1: .* the number of its results is 3"),
        ("return x[:2], 1", r"ref.py:1: golden returns the shape \[2\] for y, which is fp32 \[3\]"),
        ("return x, 'six'", "ref.py:1: .* real numbers for total, not str"),
        ("return x * 1j, 1", "real numbers for y, not an array of complex64"),
        ("return None, None", "nothing to compare with"),
    ],
)
def test_a_mistake_is_told_with_its_line(goldens, body, message):
    with pytest.raises(BadInput, match=message):
        goldens(f"def golden(x, bias, more):\n    {body}")


def test_it_is_not_imported_until_it_is_needed(plan):
    planned = plan("raise RuntimeError('imported')\ndef golden(): ...")
    with pytest.raises(BadInput, match=r"ref\.py:1: RuntimeError: imported"):
        compute_goldens(planned, [X, None, None])


def test_it_leaves_no_trace(goldens, workdir, capfd, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (workdir / "helper.py").write_text("ZERO = 0")
    source = """
    import os
    print("importing")
    def golden(x, bias, more):
        import helper
        print("calling"), os.system("echo starting")
        x[:] = more[0][:] = helper.ZERO
        return x, 0
    """
    x, more = X.copy(), [X.copy()]
    assert goldens(source, (x, None, more)) == [[0, 0, 0], [0]]
    assert x.tolist() == more[0].tolist() == [1, 2, 3]
    assert sorted(path.name for path in workdir.iterdir()) == ["helper.py", "ref.py"]
    out, err = capfd.readouterr()
    assert (out, sorted(err.split())) == ("", ["calling", "importing", "starting"])


@pytest.mark.parametrize(("torch", "name"), [(False, "bfloat16"), (True, "torch.bfloat16")])
def test_bf16_goes_in_and_comes_out(goldens, torch, name):
    if torch:
        pytest.importorskip("torch")
    source = f"def golden(x, *_):\n    assert str(x.dtype) == {name!r}\n    return x + x, x[:1]"
    x = np.array([1.5, -2.0, 2.0**100], dtypes.bfloat16.numpy)
    assert goldens(source, (x, None, None), torch=torch) == [[3, -4, 2.0**101], [1.5]]


def test_torch_must_be_installed(plan, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(BadInput, match="--torch needs PyTorch"):
        plan("def golden(): ...", torch=True)


def test_a_wide_result_overflows_as_the_output_does(goldens):
    x = np.array([1, 65504, -65504], np.float16)
    source = "def golden(x, *_): return x.astype('float64') * 1.0625, 0"
    assert goldens(source, (x, None, None))[0] == [1.0625, np.inf, -np.inf]


def test_an_output_that_is_left_out_is_neither_compared_nor_written(plan, workdir):
    planned = plan("def golden(x, *_): return None, x.sum()")
    comparisons = compare_with_reference(planned, [X, None, None], [X, np.array([7], np.float32)])
    assert {name: each.passed for name, each in comparisons.items()} == {"total": False}
    paths = write_dataset(plan_for_shapes(planned.operator, Settings(shape=(3,))), workdir, 0, False)
    assert [path.name for path in paths] == ["input_x.bin", "golden_total.bin"]


@pytest.mark.parametrize(("error", "passes"), [(2.0**-13, True), (2.0**-11, False)])
def test_an_operator_that_demands_equality_of_its_own_golden_allows_the_usual_error(plan, error, passes):
    exact = ADD._replace(tolerance=lambda case, golden: Tolerance())
    x = np.full(8, 0.5, np.float32)
    planned = plan("def golden(x, y, **_): return x + y", (x, x), operator=exact)
    assert compare_with_reference(planned, [x, x], [x + x + error])["output"].passed is passes
