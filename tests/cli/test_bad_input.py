"""Bad input gets exit 2 and one message that names the file and the cause, and nothing is lost."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest

X, Y, TILING = (Path(f"input/input_{name}.bin") for name in ("x", "y", "tiling"))


def declare(length, code, size=8):
    return lambda: TILING.write_bytes(struct.pack("<II", length, code).ljust(size, b"\0")[:size])


def steps(*actions):
    return lambda: [action() for action in actions]


def y_as_npy(array):
    return steps(Y.unlink, lambda: np.save("input/input_y.npy", array))


def saved(*words):
    return lambda: Path("t.bin").write_bytes(struct.pack("<17I", *words, *[0] * (16 - len(words)), 1))


def nothing():
    pass


CASES = {
    "no folder": (nothing, "elsewhere", ["elsewhere", "no such"]),
    "empty folder": (nothing, "output", ["output holds no input", "x1 and x2"]),
    "missing file": (Y.unlink, "", ["input_y.bin"]),
    "file for folder": (nothing, str(X), ["input_x.bin is a file"]),
    "folder for file": (steps(Y.unlink, Y.mkdir), "", ["input_y.bin: a folder"]),
    "pipe for file": (steps(Y.unlink, lambda: os.mkfifo(Y)), "", ["input_y.bin: not a regular file"]),
    "broken link": (steps(Y.unlink, lambda: Y.symlink_to("gone")), "", ["input_y.bin", "gone"]),
    "two extensions": (lambda: np.save("input/input_x.npy", [1]), "", ["input_x.bin", "input_x.npy"]),
    "short": (lambda: os.truncate(Y, 399), "", ["input_y.bin has 399", "400 bytes"]),
    "long": (lambda: os.truncate(Y, 404), "", ["input_y.bin has 404", "400 bytes"]),
    "empty": (lambda: os.truncate(X, 0), "", ["input_x.bin has 0", "400 bytes"]),
    "unequal": (
        steps(TILING.unlink, lambda: os.truncate(Y, 8)),
        "--dtype fp32",
        ["input_y.bin", "8 bytes", "400"],
    ),
    "part of an element": (steps(TILING.unlink, lambda: os.truncate(X, 7)), "--dtype fp16", ["7 bytes"]),
    "over the limit": (lambda: os.truncate(X, 2**31 + 4), "", ["input_x.bin", "2 GiB"]),
    "no type": (TILING.unlink, "", ["input_x.bin", "--dtype"]),
    "short tiling": (declare(100, 2, 7), "", ["input_tiling.bin: too short"]),
    "long tiling": (declare(100, 2, 69), "", ["input_tiling.bin: too long"]),
    "unknown type": (declare(100, 6), "", ["input_tiling.bin: unknown dataType 6"]),
    "huge length": (declare(2**32 - 1, 2), "", ["input_tiling.bin", "17179869180 bytes"]),
    "contradiction": (nothing, "--dtype int32", ["--dtype says int32", "input_tiling.bin says fp32"]),
    "npy type": (
        y_as_npy(np.zeros(100, np.int32)),
        "",
        ["input_tiling.bin says fp32", "input_y.npy holds int32"],
    ),
    "npy shape": (y_as_npy(np.zeros((4, 25), np.float32)), "--shape 25,4", ["[25, 4]", "[4, 25]"]),
    "wrong shape": (nothing, "--shape 9,9", ["--shape", "324 bytes"]),
    "kernel's types": (declare(100, 5), "--kernel padded", ["int32", "padded kernel takes only fp32"]),
    "kernel's options": (nothing, "--kernel padded --tile-blocks 4", ["--tile-blocks", "padded"]),
    "no tile": (nothing, "--tile-blocks 0", ["--tile-blocks must be at least 1"]),
    "too many blocks": (nothing, "--blocks 65536", ["--blocks", "65535"]),
    "chip": (nothing, "--soc 310P", ["310P", "Ascend910B1"]),
    "ignore": (nothing, "--ignore nonsense", ["nonsense"]),
    "unknown option": (nothing, "--fast", ["--fast"]),
    "output is input": (nothing, f"-o {Y}", ["input_y.bin", "is the input"]),
    "output links to input": (lambda: os.symlink(X, "z"), "-o z", ["z: ", "input_x.bin"]),
    "output is tiling": (nothing, f"-o {TILING}", ["is the input"]),
    "output is golden": (nothing, "--golden output/output.bin", ["is the input"]),
    "output is folder": (nothing, "-o input", ["input: a folder"]),
    "output ends in slash": (nothing, "-o new/", ["new/"]),
    "output under file": (nothing, f"-o {X}/z.bin", ["z.bin", "not a folder"]),
    "output name too long": (nothing, f"-o {'z' * 300}", ["cannot be written", "too long"]),
    "no golden": (nothing, "--golden g.bin", ["g.bin: no such file"]),
    "two goldens": (nothing, f"--verify --golden {X}", ["--verify and --golden"]),
    "replay size": (nothing, f"--tiling {TILING}", ["input_tiling.bin: 8 bytes", "68"]),
    "replay length": (saved(104, 2, 104, 0, 0, 104), "--tiling t.bin", ["t.bin: totalLength is 104", "100"]),
    "replay type": (saved(100, 5, 104, 0, 0, 104), "--tiling t.bin", ["t.bin", "int32", "fp32"]),
    "replay tiles": (saved(100, 2, 104, 0, 0, 96), "--tiling t.bin", ["t.bin", "104", "96"]),
    "replay shares": (saved(100, 2), "--tiling t.bin", ["t.bin: the shares cover 0"]),
    "replay blocks": (
        saved(100, 2, 104, 0, 0, 104),
        "--tiling t.bin --blocks 4",
        ["t.bin", "--blocks says 4"],
    ),
}


def snapshot():
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in Path().rglob("*") if not path.is_dir()}


@pytest.mark.parametrize(("damage", "arguments", "phrases"), CASES.values(), ids=CASES)
def test_refused(cli, cli_json, inputs, damage, arguments, phrases):
    Path("output").mkdir()
    Path("output/output.bin").write_bytes(bytes(400))
    damage()
    before = snapshot()
    errors = cli(f"add {arguments}", code=2).stderr
    reply = cli_json(f"add {arguments}", code=2)
    assert reply["status"] == "bad-input"
    assert errors.count("error: ") == 1
    assert [phrase for phrase in phrases if phrase not in errors or phrase not in reply["error"]] == []
    assert snapshot() == before


def test_a_run_that_stops_says_that_it_wrote_nothing(cli):
    assert cli("add", code=2).stderr == "error: input: no such file or folder\nNothing was written.\n"


@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        ("frobnicate", "frobnicate"),
        ("gen sub d --shape 1", "unknown operator sub"),
        ("gen add d", "--shape"),
        ("gen add d --shape 3,-1", "not a shape"),
        ("gen add d --shape 100000,100000", "2 GiB"),
        ("gen add d --shape 1 --seed -1", "--seed"),
        ("tiling add --shape 536870913", "2 GiB"),
        ("tiling add --shape 8 --save .", "folder"),
        ("verify a b --rtol nan", "--rtol"),
        ("verify a b --allow 2", "--allow"),
    ],
)
def test_other_commands(cli_json, command, phrase):
    assert phrase in cli_json(command, code=2)["error"]
    assert os.listdir() == []
