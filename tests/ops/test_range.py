"""Both Range kernels on the device, against Python's own floats rounded to float32 by hand."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.settings import Settings
from ascendrun.ops.range import OPERATOR, tiling

VECTORS = json.loads((Path(__file__).parents[1] / "data/range_tilings.json").read_text())["vectors"]
KERNELS = ["scalar", "vector"]


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def model(start, step, indices):
    values = [single(start) + single(single(step) * single(index)) for index in indices]
    return struct.pack(f"<{len(values)}f", *values)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("count", "blocks"),
    [(0, 48), (1, 48), (9, 48), (792, 1), (793, 1), (801, 1), (792 * 8, 8), (792 * 8 + 1, 8), (2 * 16360 + 3, 1)],
)
def test_awkward_counts(run_silently, kernel, count, blocks):
    end = 1 + 0.1 * max(count - 0.5, 0)
    output = run_silently(OPERATOR, kernel=kernel, blocks=blocks, start=1.0, end=end, step=0.1)
    assert output.tobytes() == model(1, 0.1, range(count))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("start", "end", "step", "count"),
    [(2, 29, 3, 9), (10, -10, -0.5, 40), (1, 1.2, 0.1, 3), (1, 1.3, 0.1, 3), (3, 3, -1, 0), (0, 1e-30, 1e30, 1)],
)
def test_the_count_is_taken_in_float32(run_silently, kernel, start, end, step, count):
    output = run_silently(OPERATOR, kernel=kernel, soc="950", blocks=3, start=start, end=end, step=step)
    assert output.tobytes() == model(start, step, range(count))


def test_indices_above_2_to_the_24_are_rounded_once(run_silently):
    output = run_silently(OPERATOR, kernel="vector", blocks=2, end=3.0 * (2**24 + 40000), step=3.0)
    assert output[2**24 - 8 :].tobytes() == model(0, 3, range(2**24 - 8, 2**24 + 40000))


@pytest.mark.parametrize("vector", VECTORS)
def test_tiling_equals_the_vendors(vector):
    attributes = dict(vector["params"])
    cores = attributes.pop("cores")
    [(blocks, made, *_)] = plan_for_arrays(OPERATOR, Settings(blocks=cores, attributes=attributes), []).launches
    assert (blocks, made.to_dict(), made.pack().hex()) == (vector["blocks"], vector["tiling"], vector["hex"])


def test_long_shares_are_counted_in_tiles_of_8():
    made = tiling.make_tiling(1600, 1)
    assert (made.tile_num, made.last_tile_length) == (200, 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--end 5 --step 0", "--step must not be 0"),
        ("--end 5 --step 1e-60", "--step must not be 0"),
        ("--end 10 --step -1", "leads away from --end 10.0"),
        ("--end -10", "leads away from --end -10.0"),
        ("--end nan", "--end must be a finite float32"),
        ("--end 1 --start -1e39", "--start must be a finite float32"),
        ("--end 1e30", "1.00000002e+30 elements; the limit is 536870912"),
        ("--end 1e30 --step 1e-30", "the limit is 536870912"),
        ("--end 3e38 --start -3e38 --step 1e38", "too large for a float32"),
        ("--start 1", "--end is required"),
    ],
)
def test_refusals(cli, options, message):
    assert message in cli(f"range {options}", code=2).stderr
    assert not Path("output").exists()


def test_the_scalars_come_from_files_when_no_option_is_given(cli):
    cli("gen range . --start 2 --end 29 --step 3")
    cli("range --blocks 2 --verify")
    assert np.fromfile("output/output.bin", np.float32).tolist() == list(range(2, 29, 3))


@pytest.mark.parametrize(("kernel", "other"), [KERNELS, KERNELS[::-1]])
def test_a_saved_tiling_replays_only_its_own_problem(cli, cli_json, kernel, other):
    cli(f"tiling range --end 100 --blocks 3 --kernel {kernel} --save t.bin")
    assert cli_json(f"range --end 100 --kernel {kernel} --tiling t.bin --verify")["blocks"] == 3
    assert "totalLength is 100" in cli(f"range --end 99 --kernel {kernel} --tiling t.bin", code=2).stderr
    assert "do not make up" in cli(f"range --end 100 --kernel {other} --tiling t.bin", code=2).stderr
