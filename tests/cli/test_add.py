import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

SAMPLE = Path(__file__).parents[2] / "input"
OUTPUT = Path("output/output.bin")


def test_the_main_job(cli, inputs):
    result = cli("add --verify")
    assert OUTPUT.read_bytes() == inputs
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "read     input/input_x.bin (fp32 [100]), input/input_y.bin (fp32 [100]), input/input_tiling.bin",
        "launch   add (tiled kernel) on Ascend910B1, 8 blocks",
        "checks   no findings",
        "wrote    output/output.bin (fp32 [100], 400 bytes)",
        "verified 100 elements equal to the numpy reference",
    ]


def test_the_shipped_sample(cli):
    shutil.copytree(SAMPLE, "input")
    cli("add --dtype bf16 --verify --strict input/")
    assert OUTPUT.stat().st_size == (SAMPLE / "input_x.bin").stat().st_size > 0


def test_json(cli_json, inputs):
    reply = cli_json("add --soc 910b3 --blocks 3 --dtype float32")
    expected = {
        "schema": 1,
        "status": "ok",
        "error": None,
        "operator": "add",
        "soc": "Ascend910B3",
        "blocks": 3,
    }
    assert expected.items() <= reply.items()
    assert (reply["tiling"]["totalLength"], reply["tiling"]["formerLength"]) == (100, 40)
    assert reply["output"] == {"path": "output/output.bin", "dtype": "fp32", "shape": [100]}
    assert reply["findings"] == []


def test_quiet(cli, inputs):
    assert cli("add -q --verify").output == ""


def test_the_first_complete_pair_of_names_wins(cli):
    Path("input").mkdir()
    pairs = [("x1", "x2"), ("x", "y"), ("input_x1", "input_x2"), ("input_x", "input_y")]
    for value, (first, second) in enumerate(pairs):
        np.int8([value]).tofile(f"input/{first}.bin")
        np.save(f"input/{second}.npy", np.int8([10]))
        assert f"input/{first}.bin" in cli("add").stdout
        assert OUTPUT.read_bytes() == bytes([10 + value])


def test_npy_keeps_shape_and_type(cli):
    np.save("x.npy", np.float16([[1, 2], [3, 4]]))
    np.save("y.npy", np.array([[10, 20], [30, 40]], ">f2", order="F"))
    cli("add . -o deep/er/z.npy")
    np.testing.assert_array_equal(np.load("deep/er/z.npy"), np.float16([[11, 22], [33, 44]]), strict=True)


def test_shape_applies_to_raw_files(cli, inputs):
    cli("add --shape 4,25 -o z.npy")
    assert np.load("z.npy").shape == (4, 25)


@pytest.mark.parametrize("kernel", ["tiled", "padded"])
def test_empty_files_are_empty_tensors(cli, kernel):
    Path("x.bin").touch()
    Path("y.bin").touch()
    cli(f"add . --dtype fp32 --kernel {kernel} --verify --strict")
    assert OUTPUT.read_bytes() == b""


def test_a_wrong_golden_is_a_mismatch_and_the_output_is_kept(cli, cli_json, inputs):
    Path("golden.bin").write_bytes(inputs[:-4] + bytes(4))
    assert "[99] is 99.5, expected 0" in cli("add -q --golden golden.bin", code=1).stdout
    assert cli_json("add --golden golden.bin", code=1)["status"] == "mismatch"
    assert OUTPUT.read_bytes() == inputs


@pytest.mark.parametrize(
    ("made_with", "run_with", "blocks"),
    [
        ("--blocks 3 --tile-blocks 2", "", 3),
        ("--blocks 13", "", 13),
        ("--kernel padded --blocks 5", "--kernel padded", 5),
    ],
)
def test_a_saved_tiling_is_replayed(cli_json, inputs, made_with, run_with, blocks):
    saved = cli_json(f"tiling add --shape 100 --save t.bin {made_with}")
    reply = cli_json(f"add --tiling t.bin {run_with}")
    assert (reply["tiling"], reply["blocks"]) == (saved["tiling"], blocks)
    assert OUTPUT.read_bytes() == inputs


def test_tiles_too_large_for_ub_are_a_fault(cli, cli_json):
    cli("gen add . --shape 200000")
    command = "add --blocks 1 --tile-blocks 9000"
    headline, location, *_, help = cli(command, code=3).stderr.splitlines()
    assert headline.startswith("error[capacity]: ")
    assert "kernel.py:" in location and "init_buffer(" in location
    assert help.startswith("  help: ")
    reply = cli_json(command, code=3)
    assert (reply["status"], reply["findings"][0]["kind"]) == ("fault", "capacity")


@pytest.mark.parametrize("options", ["--dtype bf16", "--dtype int8 --tile-blocks 4", "--kernel padded"])
def test_gen_prints_a_command_that_passes(cli, options):
    pasted = cli(f"gen add 'my case' --shape 17,123 {options}").stdout.splitlines()[-1]
    assert "2091 elements equal" in cli("", *shlex.split(pasted)[2:]).stdout
