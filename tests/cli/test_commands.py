import struct
from pathlib import Path

import numpy as np
import pytest

from ascendrun import __version__
from ascendrun.cli.app import COMMANDS
from ascendrun.ops._loading.registry import operator_names

OPERATOR_COMMANDS = [f"{command} {name}" for name in operator_names() for command in ("", "gen", "tiling")]


@pytest.mark.parametrize("command", ["", *COMMANDS, *OPERATOR_COMMANDS])
def test_every_help_has_an_example(cli, command):
    example = cli(f"{command} --help").stdout.split("Example:\n")[1]
    assert example.strip().startswith(f"ascendrun {command.strip()}")


def test_version(cli):
    assert cli("--version").stdout == f"ascendrun {__version__}\n"


def test_no_command_shows_the_help(cli):
    assert "Commands:" in cli("", code=2).stderr


def test_socs(cli, cli_json):
    first = cli_json("socs")["socs"][0]
    assert (first["name"], first["vector_cores"], first["memory_bytes"]["UB"]) == ("Ascend910B1", 48, 196608)
    assert cli("socs").stdout.splitlines()[1].split()[:7] == [
        "Ascend910B1",
        "(default)",
        "A2",
        "24",
        "48",
        "1850",
        "192",
    ]


def test_gen_writes_the_vendors_files(cli):
    cli("gen add d --shape 17,1023 --dtype int8")
    x, y, golden = (
        np.fromfile(f"d/{name}.bin", np.int8) for name in ("input/input_x", "input/input_y", "output/golden")
    )
    assert Path("d/input/input_tiling.bin").read_bytes() == struct.pack("<II", 17391, 3)
    assert (x.size, x.min(), x.max()) == (17391, -49, 49)
    assert (x != y).any() and (golden == x + y).all()


def test_gen_is_seeded(cli):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli(f"gen add {folder} --shape 50 --seed {seed}")
    a, b, c = (Path(folder, "input/input_x.bin").read_bytes() for folder in "abc")
    assert a == b != c


def test_gen_replaces_nothing_without_force(cli):
    Path("output").mkdir()
    Path("output/golden.bin").write_bytes(b"mine")
    Path("output/notes.txt").write_bytes(b"mine")
    assert "--force" in cli("gen add . --shape 8", code=2).stderr
    assert Path("output/golden.bin").read_bytes() == b"mine" and not Path("input").exists()
    cli("gen add . --shape 8 --force")
    assert (Path("output/golden.bin").stat().st_size, Path("output/notes.txt").read_bytes()) == (32, b"mine")


def test_gen_does_not_leave_a_name_with_two_extensions(cli):
    Path("input").mkdir()
    np.save("input/input_y.npy", [1])
    assert "input_y.npy" in cli("gen add . --shape 8 --force", code=2).stderr


def test_tiling_shows_struct_shares_and_budget(cli):
    lines = [" ".join(line.split()) for line in cli("tiling add --shape 17,1023 --dtype bf16").stdout.splitlines()]
    assert "formerLength 2176" in lines
    assert "0-6 0 15231 2176 2 x 800 + 1 x 576" in lines
    assert "7 15232 17390 2159 2 x 800 + 1 x 559" in lines
    assert "UB x queue 2 1600 3200" in lines
    assert "UB total 16000 8.1 % of 196608" in lines


def test_tiling_json_and_idle_blocks(cli_json):
    reply = cli_json("tiling add --shape 9 --blocks 3")
    assert [(share["start"], share["length"]) for share in reply["shares"]] == [(0, 8), (8, 1), (9, 0)]
    assert reply["memory"] == {"UB": {"used": 6 * 32, "capacity": 196608}}


def test_tiling_warns_of_a_budget_that_does_not_fit(cli):
    assert "more UB than" in cli("tiling add --shape 1000000 --tile-blocks 9000 -q").stderr


def test_verify_sees_a_wrong_tail(cli, cli_json):
    golden = np.ones(10000, np.float16)
    golden.tofile("golden.bin")
    np.concatenate([golden[:-3], np.float16([2, np.nan, 2])]).tofile("out.bin")
    command = "verify out.bin golden.bin --dtype fp16"
    assert "first at index 9997, last at 9999, in 1 run: 9997-9999" in cli(command, code=1).stdout
    assert cli_json(command, code=1)["verify"]["worst"][0] == {"index": 9998, "output": "nan", "golden": 1.0}
    assert cli_json(f"{command} --atol 1", code=1)["verify"]["mismatches"] == 1
    assert cli_json(f"{command} --rtol 1 --allow 0.0001")["status"] == "ok"


def test_verify_takes_the_type_from_a_file_and_never_guesses(cli):
    np.save("a.npy", np.int16([1, 2]))
    np.int16([1, 2]).tofile("b.bin")
    np.int16([1, 2, 3]).tofile("c.bin")
    assert "2 elements equal" in cli("verify b.bin a.npy").stdout
    assert "(4 bytes), but the golden has 3 (6 bytes)" in cli("verify a.npy c.bin", code=1).stdout
    assert "--dtype" in cli("verify b.bin b.bin", code=2).stderr
    assert "--dtype says fp16, but a.npy holds int16" in cli("verify a.npy b.bin --dtype fp16", code=2).stderr
