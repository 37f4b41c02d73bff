"""`op`, `gen` and `tiling` on projects of both forms."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

BUNDLE = Path(__file__).parent / "projects" / "bundle"
REPOSITORY = BUNDLE.with_name("repository")
AFFINE = REPOSITORY / "math" / "affine"


def given(**arrays):
    Path("input").mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(f"input/{name}.npy", array)


def output(dtype, name="output"):
    return np.fromfile(f"output/{name}.bin", dtype).tolist()


def test_help_comes_from_the_definition(cli):
    text = " ".join(cli("op", BUNDLE, "--op", "Shift", "--help").output.split())
    for part in ("input_acc and input_bias (optional)", "--dtype [int32|fp32]", "--divisor", "[default: 1,2,3]"):
        assert part in text
    assert "the only way to give op" in text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [11, 13, 15, 14]),
        ("--step-sizes 4,5,6", [14, 16, 18, 17]),
        ("--step_sizes=4,5,6 --negated false", [14, 16, 18, 17]),
        ("--negated", [-11, -11, -11, -8]),
        ("--negated true", [-11, -11, -11, -8]),
        ("--attr op=2", [-11, -11, -11, -8]),
    ],
)
def test_attributes_reach_the_kernel_through_the_macro_struct_and_the_key(cli, options, expected):
    given(acc=np.arange(4, dtype=np.int32))
    cli("op", BUNDLE, *shlex.split(f"--op shift --divisor 10 --strict {options}"))
    assert output(np.int32) == expected


def test_an_optional_input_has_the_type_of_its_column(cli):
    given(input_acc=np.zeros(3, np.int32), input_bias=np.array([100, 200, 300], np.int16))
    cli("op", BUNDLE, "--op", "Shift", "--divisor", "100")
    assert output(np.int32) == [102, 203, 304]
    given(input_bias=np.ones(3, np.int32))
    assert "int16" in cli("op", BUNDLE, "--op", "Shift", "--divisor", "100", code=2).output


def test_tiling_shows_the_fields_by_name_and_the_bytes_as_the_vendor_lays_them_out(cli_json):
    facts = cli_json("tiling", BUNDLE, *shlex.split("--op Shift --divisor 4 --shape 2,3 --negated"))
    assert facts["tiling"] == {"count": 6, "extra": {"offset": 25}, "steps": [1, 2, 3]}
    assert facts["tiling_bytes"] == "06000000" "00000000" "19000000" "00000000" "010002000300" "0000"  # fmt: skip
    assert (facts["tiling_key"], facts["blocks"], facts["workspace_bytes"]) == (2, 1, 0)


def test_a_key_that_the_kernel_lacks_is_a_fault(cli_json):
    facts = cli_json("op", BUNDLE, *shlex.split("--op Shift --divisor 4 --shape 3 --random 0 --attr op=7"), code=3)
    [finding] = facts["findings"]
    assert "the key 7" in finding["message"] and "has 1, 2" in finding["message"]
    assert not Path("output").exists()


def test_a_crash_in_the_tiling_is_a_finding_at_its_line(cli_json):
    [finding] = cli_json("tiling", BUNDLE, *shlex.split("--op Shift --divisor 0 --shape 3"), code=3)["findings"]
    [place] = finding["locations"]
    assert finding["kind"] == "crash"
    assert "100 / " in Path(place["file"]).read_text().splitlines()[place["line"] - 1]


def test_a_list_several_outputs_and_an_initial_value(cli):
    given(input_xs0=np.array([1, 2], np.int32), input_xs1=np.array([10, 20], np.int32))
    cli("op", BUNDLE, *shlex.split("--op SumList --shape tensors=1 --strict"))
    assert (output(np.int32, "output_total"), output(np.int64, "output_tensors")) == ([16, 27], [2])


def test_a_definition_without_outputs_changes_its_inputs(cli):
    given(x=np.array([1, -4], np.int32))
    cli("op", BUNDLE, "--op", "Twice", "--strict")
    assert output(np.int32) == [2, -8]


def test_the_kernel_may_choose_an_outputs_shape(cli_json):
    given(x=np.array([3, -7, 0, 9], np.int32))
    facts = cli_json("op", BUNDLE, "--op", "Positives")
    assert (facts["output"]["shape"], output(np.int32)) == ([2], [3, 9])


def test_the_workspace_starts_past_the_systems_part(cli, cli_json):
    given(x=np.arange(5, dtype=np.int32))
    cli("op", BUNDLE, "--op", "Staged", "--strict")
    assert output(np.int32) == [4, 3, 2, 1, 0]
    finding = cli_json("op", BUNDLE, "--op", "Staged", "--forgets-system", code=3)["findings"][0]
    assert finding["kind"] == "out-of-bounds" and "GetLibApiWorkSpaceSize" in finding["help"]


@pytest.mark.parametrize(("dtype", "choice", "offset"), [(np.float32, 1, 10), (np.float16, 0, 30)])
def test_a_template_key_is_decoded_and_siblings_are_found(cli, dtype, choice, offset):
    given(x=np.arange(16, dtype=dtype))
    cli("op", AFFINE, "--choice", choice, "--strict")
    assert output(dtype) == [2 * value + offset for value in range(16)]


def test_a_template_key_that_is_not_selected_is_explained(cli):
    assert "offset=20" in cli("op", AFFINE, *shlex.split("--choice 2 --shape 16 --random 0"), code=3).output


def test_auto_sync_comes_from_the_build_settings_and_findings_name_the_real_files(cli_json, workdir):
    copy = Path(shutil.copytree(REPOSITORY, workdir / "a copy"))
    with (copy / "math/affine/CMakeLists.txt").open("a", newline="\r\n") as file:
        file.write("ADD_KERNEL_SOURCES(\n  COMPUTE_UNITS ascend910b\n  AUTO_SYNC false\n)\n")
    before = sorted(copy.rglob("*"))
    [finding] = cli_json("op", copy / "math/affine", "--shape", "16", "--random", "0", code=3)["findings"]
    assert finding["kind"] == "race"
    assert {Path(each["file"]) for each in finding["locations"]} == {copy / "math/toolbox/op_kernel/offset.h"}
    assert sorted(copy.rglob("*")) == before


def test_the_kernel_gets_its_own_options_from_cmake_and_no_other_operators(cli, tree):
    shutil.copytree(BUNDLE, "bundle")
    kernel = Path("bundle/op_kernel/twice.cpp")
    kernel.write_text('#include "factor.h"\n' + kernel.read_text().replace("2 *", "FACTOR *"))
    options = """npu_op_kernel_options(kernels Twice OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR}/../shared -DBASE=5)
        npu_op_kernel_options(kernels Shift OPTIONS -DBASE=7)"""
    tree({"bundle/op_kernel/CMakeLists.txt": options, "bundle/shared/factor.h": "#define FACTOR (BASE + 1)"})
    given(x=np.array([1, -4], np.int32))
    cli("op bundle --op Twice")
    assert output(np.int32) == [6, -24]


def test_each_input_has_either_of_its_names(cli):
    given(input_x=np.ones(2, np.float32), weights=np.array([3, 4], np.int32))
    cli("op", BUNDLE.with_name("weigh"))
    assert output(np.int32, "output_total") == [7]


def test_inferred_axes_in_another_order_than_the_references_are_a_mismatch(cli, tree):
    tree({"turned.py": "def golden(x, weights):\n    return (2 * x).reshape(x.shape[::-1]), None\n"})
    result = cli("op", BUNDLE.with_name("weigh"), *shlex.split("--shape 2,3 --random 0 --reference turned.py"), code=1)
    assert "the output is [2, 3], but the golden is [3, 2]" in result.output


def test_gen_writes_a_case_that_its_next_command_passes(cli):
    Path("reference.py").write_text("def golden(x, choice):\n    return 2 * x + 10\n")
    assert "no golden" in cli("gen", AFFINE, "plain", "--shape", "16").output
    command = cli("gen", AFFINE, *shlex.split("case --shape 2,8 --reference reference.py")).output.split("ascendrun ")[
        -1
    ]
    assert "16 elements equal" in cli(command).output


@pytest.mark.parametrize(
    ("project", "options", "code", "cause"),
    [
        (BUNDLE, "", 2, "several operators; choose with --op one of"),
        (BUNDLE, "--op Shif", 2, "has no operator Shif"),
        (BUNDLE, "--op Shift --shape 3 --random 0", 2, "--divisor is required"),
        (BUNDLE, "--op Shift --attr diviser=1", 2, "no attribute diviser"),
        (
            BUNDLE,
            "--op Shift --divisor 1 --shape 3 --random 0 --dtype fp32 --dtype bias=int16",
            2,
            "only fp32 for bias",
        ),
        (BUNDLE, "--op SumList --shape xs=2 --shape xs=3 --random 0", 2, "give --shape total="),
        (BUNDLE, "--op Newer", 4, "only for ascend950"),
        (AFFINE, "--shape 17 --random 0", 2, "17 is no multiple of 16"),
        (AFFINE, "--shape 16 --random 0 --verify", 2, "no reference"),
        (AFFINE, "--shape 16 --random 0 --soc 950PR_9589", 4, "choose an A2 chip"),
        (AFFINE, "--shape 16 --random 0 -I nowhere", 2, "nowhere"),
        (REPOSITORY / "math/toolbox", "", 2, "it has no op_host/"),
        (REPOSITORY, "", 2, "no op_host/ and op_kernel/"),
    ],
)
def test_bad_input_names_its_cause(cli, project, options, code, cause):
    assert cause in cli("op", project, *shlex.split(options), code=code).output
