"""What users have from release 0.1.0 runs unchanged.

The digests are those of the released files. To change an example or a template, first copy it for these tests.
"""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
RELEASED_EXAMPLES = {
    "cpp": (["add.asc", "host.h", "matmul_relu.asc", "race.asc"], "f15ff5c62979f4a8"),
    "softmax": (["__init__.py", "kernel.py"], "4d6436dda6ee2ebe"),
    "softmax_cpp": (["__init__.py", "kernel.cpp"], "edb2f9d88437ed21"),
}
# As `tiling --save` wrote them: the size, and the bytes up to the last that is not 0.
RELEASED_TILINGS = {
    "add --shape 1000 --dtype fp16": (
        68,
        "e8030000010000000000000000000000000000000000000007000000800000000000000000000000800000000100000070000000"
        "000000000000000070",
    ),
    "celu --shape 1000": (40, "e8030000000000001500000000000000601b0000000000000000803f0000803f0000803f"),
    "range --end 1000": (
        80,
        "e8030000000000000000000000000000e8030000000000000000000000000000000000001d000000180000000300000020000000"
        "080000001300000010000000020000001000000008",
    ),
    "stft --shape 1000": (
        320,
        "00000000010000005802000090010000a0000000040000000800000020000000c900000040300000180000000100000001000000"
        "12000000100000001800000001000000050000000400000004000000040000003000000001000000180000003000000009000000"
        "12000000010000000100000000000000010000009201000004000000900100009001000012000000040000009001",
    ),
}
RELEASED_KEYS = "schema status error operator kernel soc blocks launches tiling findings silenced profile output verify"


def digest(files):
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def released(folder):
    names, expected = RELEASED_EXAMPLES[folder]
    assert digest(EXAMPLES / folder / name for name in names) == expected
    return EXAMPLES / folder


@pytest.mark.parametrize(("name", "kinds"), [("add.asc", set()), ("matmul_relu.asc", set()), ("race.asc", {"race"})])
def test_its_programs(any_compiler, cli_json, name, kinds):
    reply = cli_json("run --strict", released("cpp") / name, code=3 if kinds else 0)
    assert ({each["kind"] for each in reply["findings"]}, reply["program_status"]) == (kinds, 0)


@pytest.mark.parametrize("name", ["softmax", "softmax_cpp"])
def test_its_example_operators(any_compiler, cli_json, name):
    reply = cli_json("op", released(name), *["--shape", "5,33", "--random", "0", "--verify", "--strict", "--profile"])
    assert reply["verify"]["passed"] and reply["schema"] == 1 and set(RELEASED_KEYS.split()) <= reply.keys()


@pytest.mark.parametrize(
    ("words", "expected"), [("scale", "7bbe47fd6b5add3e"), ("scale_cpp --cpp", "6c18fe5e85ec4f3f")]
)
def test_its_operator_folders(any_compiler, cli, cli_json, words, expected):
    cli(f"new {words}")
    folder = Path(words.split()[0])
    assert digest(sorted(folder.iterdir())) == expected
    assert cli_json(f"sweep {folder} --strict --cases 4 --dtype fp32 --soc 910B1")["passed"] == 4
    tested = subprocess.run([sys.executable, "-m", "pytest", "-q", folder], capture_output=True, text=True)
    assert "3 passed" in tested.stdout


@pytest.mark.parametrize("case", RELEASED_TILINGS)
def test_its_tiling_files(cli_json, case):
    size, start = RELEASED_TILINGS[case]
    Path("tiling.bin").write_bytes(bytes.fromhex(start).ljust(size, b"\0"))
    assert cli_json(f"{case} --random 0 --tiling tiling.bin --verify")["verify"]["passed"]
