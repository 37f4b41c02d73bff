"""What C++ spells must mean what the device does."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ascendrun.cpp.generate.source import table_names

EXAMPLES = Path(__file__).parents[2] / "examples" / "cpp"

PRINTS = {
    "per_core_state": "2 2 1 12\n0 0 1 10\n1 1 1 11\n",
    "kinds": "cc vc vvc 3",
    "forms": "11 0 13 0\n16 10 12\n-1 -2 6\n32: 2 4 6\n0.5 8 17 0.5\n9 10\n",
    "constructors": "1 4 0, 2 0\n1\n",
    "elements": "1.5 0 7\nffffffffffffffff 3e00\n7 12 64\n"
    "DumpTensor: desc=5, addr=0, data_type=float16, position=UB, dump_size=4\n"
    "[[1.500000, 0.000000, 7.000000],\n[-0.250000, -, -]]\n"
    "DumpTensor: desc=6, addr=7, data_type=int8, position=GM, dump_size=2\n[0, -1]\n",
    "pools": "1 0 42 16 1\n",
    "platform": "48 196352 2201 4096 256\n",
    "unfused": "0\n",  # fused, it is 2**-24
}


@pytest.mark.parametrize("name", PRINTS)
def test_a_scene_prints_what_was_worked_out_by_hand(compiler, scene, name):
    result = scene("language", name)
    assert result.printed == PRINTS[name]
    assert result.findings == []


def test_short_floats_convert_as_numpy_does(compiler, scene):
    every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = np.sort(every_half[np.isfinite(every_half)]).astype(np.float32)
    half_ties = (finite[1:] + finite[:-1]) / 2
    bfloat_ties = (np.arange(1 << 16, dtype=np.uint32) << 16 | 0x8000).view(np.float32)
    ties = np.concatenate([half_ties, bfloat_ties[np.isfinite(bfloat_ties)], np.float32([65520, 0, -0.0, np.inf])])
    values = np.concatenate([ties, np.nextafter(ties, np.float32(0)), np.nextafter(ties, np.float32(np.inf))])
    values.astype(np.float64).tofile("doubles.bin")

    assert scene("language", "short_floats").printed == "2048 2049\n"
    narrow = np.fromfile("narrow.bin", np.uint16).reshape(-1, 2)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(narrow[:, 0], values.astype(np.float16).view(np.uint16))
        np.testing.assert_array_equal(narrow[:, 1], values.astype(ml_dtypes.bfloat16).view(np.uint16))
        np.testing.assert_array_equal(np.fromfile("wide.bin", np.float32), every_half.astype(np.float32))


def test_every_name_of_the_table_is_declared(compiler, run, write):
    uses = "".join(f"namespace uses {{ using AscendC::{name}; }}\n" for name in sorted(table_names()))
    source = write("all.asc", f'#include "kernel_operator.h"\n#include "tiling/tiling_api.h"\n{uses}int main() {{}}')
    assert run(source).reply["status"] == "ok"


@pytest.mark.parametrize(("name", "count"), [("add.asc", "32768 sums"), ("matmul_relu.asc", "256 values")])
def test_the_examples_are_right_and_silent(run, name, count):
    assert run(EXAMPLES / name, "--strict").printed == f"0 of {count} are wrong\n"


def test_the_racy_example_is_reported_at_its_lines_and_its_repair_is_silent(run):
    racy = run(EXAMPLES / "race.asc", code=3)
    assert racy.printed == "0 of 256 values are wrong\n"
    assert racy.findings[0] == ("error", "race")
    assert racy.lines() == ["DataCopy(yGm[offset], tile, kTile);", "DataCopy(tile, xGm[offset], kTile);"]
    assert run(EXAMPLES / "race.asc", "--ignore", "race").reply["silenced"] == len(racy.findings)
    assert run(EXAMPLES / "race.asc", "--no-check").findings == []
    assert run(EXAMPLES / "race.asc", "-D", "REPAIRED", "--strict").findings == []


def test_the_profile_comes_back_from_the_child(run):
    assert run(EXAMPLES / "add.asc", "--profile").reply["profile"]["duration_us"] > 0
