import shutil
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.plan import plan_for_shapes
from ascendrun.host.reference import compare_with_reference, compute_goldens, generate_inputs
from ascendrun.host.settings import Settings
from ascendrun.project.golden import with_own_reference
from ascendrun.project.layout import Project
from ascendrun.project.loading import load_project
from ascendrun.project.reference import with_reference

GOLDEN, INPUT, CASES = "tests/assets/golden.py", "tests/assets/input.py", "tests/st/arch35/cases.csv"
REGISTERED = '__golden__ = {"aclnn": {"aclnnWeigh": "other"}, "kernel": {"weigh": "weigh_golden"}}\n'
RIGHT = REGISTERED + "def weigh_golden(x, weights, *, factor, **kwargs):\n    return [x * factor, weights.sum()]"
INPUTS = [np.array([1, 2, 3], np.float32), np.array([4, 5, 6], np.int32)]
TABLE = """\
testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes,input_data_ranges
small,weigh,"((3,), (3,))","('float32', 'int32')","((3,), (1,))","('float32', 'int32')",{},"((1, 1), (7, 7))"
scaled,weigh,"((5,9), (5,9))","('float32', 'int32')","((5, 9), (1,))","('float32', 'int32')",{'factor': 3.0},"((1, 1),)"
too_long,weigh,"((999,), (999,))","('float32', 'int32')","((999,), (1,))","('float32', 'int32')",{},
newer,weigh,"((3,), (3,))","('hifloat8', 'int32')","((3,), (1,))","('hifloat8', 'int32')",{},
"""


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """One copy, so that it is built once."""
    folder = shutil.copytree(Path(__file__).parent / "projects" / "weigh", tmp_path_factory.mktemp("own") / "weigh")
    return load_project(Project(folder))


@pytest.fixture
def project(loaded):
    """`project({path: text})` writes the files, and gives the folder."""
    folder = loaded.project.folder

    def write(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(dedent(text).lstrip("\n"))
        return folder

    yield write
    assert not list(folder.rglob("__pycache__"))
    shutil.rmtree(folder / "tests", ignore_errors=True)
    (folder / "golden.py").unlink(missing_ok=True)


@pytest.fixture
def plan(loaded, project):
    def make(files, **attributes):
        project(files)
        return plan_for_shapes(with_own_reference(loaded), Settings(shape=(3,), attributes=attributes))

    return make


def values(arrays):
    return [None if each is None else each.tolist() for each in arrays]


@pytest.mark.parametrize(
    "files",
    [
        {GOLDEN: RIGHT},
        {GOLDEN: RIGHT.replace('"weigh"', '"Weigh"').replace("**kwargs", "")},
        {"tests/assets/short_kernel_golden.py": RIGHT},
        {"golden.py": "def golden(x, weights, factor): return x * factor, weights.sum()"},
        {
            GOLDEN: f"""
            {REGISTERED}
            __spec__ = {{"aclnnWeigh": "Other", "weigh": "Spec"}}
            class Base:
                def golden(x, weights, factor, **kwargs): return x * factor, weights.sum()
            class Spec(Base): ...
            """
        },
    ],
)
def test_each_way_to_name_a_golden(plan, files):
    assert values(compute_goldens(plan(files, factor=10.0), INPUTS)) == [[10, 20, 30], [15]]


def test_a_project_without_one_has_no_reference(plan):
    assert plan({"tests/assets/helper.py": ""}).operator.golden is None


def test_it_is_told_what_the_kit_tells_it(plan):
    source = """
    def weigh_golden(x, weights, **told):
        assert told["axes"] == [0] and told["short_soc_version"] == "Ascend910B"
        assert told["input_dtypes"] == told["output_dtypes"] == ("float32", "int32")
        assert told["output_ori_shapes"] == ((3,), (1,)) and told["input_formats"] == ("ND", "ND")
        return x, 1, "more results than outputs"
    """
    assert values(compute_goldens(plan({GOLDEN: REGISTERED + dedent(source)}), INPUTS)) == [[1, 2, 3], [1]]


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("import ttk.utilities\n" + RIGHT, Unsupported, "golden.py:1 needs ttk, the vendor's test kit"),
        (RIGHT.replace("return", "import no_flow.v1 #"), Unsupported, "golden.py:3 needs no_flow, which is not inst"),
        ("import socket\nraise SystemExit\n" + RIGHT, Unsupported, "asks a server for its results"),
        ('__golden__ = {"aclnn": {"aclnnWeigh": "f"}}', Unsupported, "a golden only for aclnn"),
        (RIGHT.replace('"weigh"', '"sift"'), Unsupported, "registers no golden for Weigh"),
        (RIGHT.replace("def weigh_", "def "), BadInput, "defines no weigh_golden"),
        (RIGHT + "(", BadInput, "golden.py:3: SyntaxError"),
        (RIGHT.replace("sum()", "summ()"), BadInput, "golden.py:3: AttributeError"),
    ],
)
def test_one_that_cannot_be_used_says_why_once_it_is_needed(plan, source, kind, message):
    planned = plan({GOLDEN: source})
    assert len(generate_inputs(planned, 0)) == 2
    with pytest.raises(kind, match=message):
        compute_goldens(planned, INPUTS)


@pytest.mark.parametrize("ending", ["return [x, weights.astype('int64')]", "pass"])
def test_an_input_hook_makes_the_random_inputs(plan, ending):
    source = f"""
    import numpy as np
    __input__ = {{"kernel": {{"weigh": "make"}}}}
    def make(x, weights, **kwargs):
        x[:] = 7
        weights[:] = np.random.randint(1000, 2000, 3)
        {ending}
    """
    planned = plan({GOLDEN: "raise SystemExit\n" + RIGHT, INPUT: source})
    x, weights = generate_inputs(planned, 0)
    assert (x.tolist(), weights.dtype, weights.min() >= 1000) == ([7, 7, 7], np.int32, True)
    assert weights.tolist() == generate_inputs(planned, 0)[1].tolist() != generate_inputs(planned, 1)[1].tolist()


def test_the_input_hook_outlasts_another_reference(plan, project):
    source = RIGHT + '\n__input__ = {"kernel": {"weigh": "make"}}\ndef make(x, weights): return x * 0, weights * 0'
    planned = plan({GOLDEN: source, "tests/mine.py": "def golden(): ..."})
    operator = with_reference(planned.operator, str(project({}) / "tests/mine.py"), torch=False)
    assert values(generate_inputs(planned._replace(operator=operator), 0)) == [[0, 0, 0], [0, 0, 0]]


def test_an_input_hook_must_keep_the_sizes(plan):
    source = '__input__ = {"kernel": {"weigh": "make"}}\ndef make(x, weights): return x[:1], weights'
    with pytest.raises(BadInput, match=r"input.py:2: make returns the shape \[1\] for x"):
        generate_inputs(plan({GOLDEN: RIGHT, INPUT: source}), 0)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"float32": {"standard": "IsClose", "rtol": 0.5, "atol": 1e-9}}, [(0.5, 1e-9), (0, 0)]),
        ({"float32": {"standard": "binary_equal"}, "int32": {"standard": "quant"}}, [(0, 0), (0, 1)]),
        ({"float32": {"standard": "cross_check", "level": "L0"}}, [(2**-13, 2**-13), (0, 0)]),
        ({"float16": {"standard": "isclose", "rtol": 0.5}}, [(2**-13, 2**-13), (0, 0)]),
    ],
)
def test_a_spec_declares_tolerances(plan, table, expected):
    source = f'{RIGHT}\n__spec__ = {{"weigh": "Spec"}}\nclass Spec:\n    tolerance = {table}'
    comparisons = compare_with_reference(plan({GOLDEN: source}), INPUTS, [INPUTS[0], np.array([15], np.int32)])
    assert [each.tolerance for each in comparisons.values()] == expected


def test_verify_compares_with_it_and_says_what_it_leaves_out(project, cli):
    folder = project({GOLDEN: RIGHT.replace(", weights.sum()", "")})
    output = " ".join(cli("op", folder, "--shape", 5, "--random", 0, "--verify").output.split())
    assert "5 elements equal to tests/assets/golden.py" in output
    assert "not compared, as the reference leaves them out: total" in output
    project({GOLDEN: RIGHT.replace("sum()", "sum() + 1")})
    cli("op", folder, "--shape", 5, "--random", 0, "--verify", code=1)


@pytest.mark.parametrize(
    ("golden", "code", "matched", "reason"),
    [
        (RIGHT, 0, True, "2 listed cases"),
        (RIGHT.replace(", weights.sum()", ""), 0, True, "the golden leaves out total"),
        (RIGHT.replace("x * factor", "x * 2"), 1, False, "scaled (cases.csv:3): y: 45 of 45 elements differ"),
        (RIGHT.replace("weights.sum()", "weights.size"), 1, False, "[0] is 21, expected 3"),
        (RIGHT.replace("x * factor", "x.reshape(3) * factor"), 2, None, "golden.py:3: ValueError"),
        ("import ttk\n" + RIGHT, 4, None, "needs ttk"),
    ],
)
def test_the_test_command_runs_the_listed_cases(project, cli_json, golden, code, matched, reason):
    [item] = cli_json("test --only golden --jobs 1", project({GOLDEN: golden, CASES: TABLE}), code=code)["items"]
    assert (item["kind"], item["matched"]) == ("golden", matched)
    assert reason in item["reason"]
