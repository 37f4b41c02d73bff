"""The five reference sources, unchanged, against the built-in operators."""

import struct
from pathlib import Path

import numpy as np
import pytest

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
pytestmark = pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference sources are not beside the checkout")


@pytest.fixture
def case(cli):
    """Inputs, the tiling, and the built-in operator's bytes."""

    def prepare(operator, options, shape=""):
        shape = f"--shape {shape}" if shape else ""
        cli(f"gen {operator} . {shape} {options}")
        cli(f"tiling {operator} {shape} {options} --save input/tiling.bin")
        cli(f"{operator} {options} -o built_in.bin")
        return Path("built_in.bin").read_bytes()

    return prepare


def output():
    return Path("output/output.bin").read_bytes()


def files_of(result, kind):
    findings = [each for each in result.reply["findings"] if (each["severity"], each["kind"]) == ("error", kind)]
    return {Path(at["file"]).name for finding in findings for at in finding["locations"]}


@pytest.mark.parametrize(
    ("dtype", "shape", "warnings"),
    [
        *((dtype, "32,1024", set()) for dtype in ("bf16", "fp16", "fp32", "int16", "int32")),
        ("int8", "17,1023", {"out-of-bounds"}),  # the last block rounds its share up
        ("fp32", "56", {"capacity"}),  # an idle block sets up empty buffers
    ],
)
def test_tiled_add(case, run, dtype, shape, warnings):
    expected = case("add", f"--dtype {dtype}", shape)
    result = run(REFERENCE / "tiling_strategy_custom.asc")
    assert output() == expected
    assert set(result.findings) == {("warning", kind) for kind in warnings}


def test_padded_add(case, run):
    expected = case("add", "--kernel padded", "100003")
    assert run(REFERENCE / "run_add_kernel.asc").findings == []
    assert output() == expected


def test_padded_add_may_use_the_whole_of_ub(case, run):
    count = 9000
    expected = case("add", "--kernel padded", str(count))
    passes = (2, count - 8184)  # six slots of 8184 floats are 64 bytes more than tiling code is told of
    Path("input/tiling.bin").write_bytes(struct.pack("10q", count, 1, 8181, count, 8184, *passes, count, *passes))
    assert run(REFERENCE / "run_add_kernel.asc").findings == []
    assert output() == expected


@pytest.mark.parametrize(("dtype", "c_type"), [("fp32", "float"), ("fp16", "half")])
def test_celu(case, cli, run, dtype, c_type):
    options = f"--dtype {dtype} --alpha1 0.5 --alpha2 2 --alpha3 1.5"
    cli(f"gen celu . --shape 70001 {options}")
    cli(f"tiling celu --shape 70001 {options} --soc 950 --save input/tiling.bin")
    cli(f"celu {options} --soc 950 -o built_in.bin")
    assert run(REFERENCE / "run_celu.asc", "--soc", "950", "-D", f"DTYPE_X={c_type}").findings == []
    assert output() == Path("built_in.bin").read_bytes()


@pytest.mark.parametrize(
    ("start", "end", "step", "warnings"),
    [(1, 101, 0.1, set()), (2, 29, 3, {"out-of-bounds"}), (5, 6, 1, {"out-of-bounds"})],
)
def test_range(case, run, start, end, step, warnings):
    expected = case("range", f"--start {start} --end {end} --step {step}")
    for name, value in (("start", start), ("end", end), ("step", step)):
        np.float32(value).tofile(f"input/input_{name}.bin")
    result = run(REFERENCE / "run_range.asc")
    assert output() == expected
    assert set(result.findings) == {("warning", kind) for kind in warnings}


def test_range_reads_past_its_slot_when_the_host_counts_long_tiles(run, write):
    write("input/tiling.bin", struct.pack("20I", 6400, 0, 0, 0, 6400, 800, 1, 800, 800, *[0] * 10, 1))
    for name, value in (("start", 0), ("end", 6400), ("step", 1)):
        np.float32(value).tofile(f"input/input_{name}.bin")
    Path("output").mkdir()
    assert files_of(run(REFERENCE / "run_range.asc", code=3), "out-of-bounds") == {"range.h"}


def stft_tiling(batch, length, groups, cores=24, ub=196352):
    """As the reference's host computes it, for `groups` groups of cores."""
    frames = (length - 400) // 160 + 1
    aligned, members, loops = -(-frames // 8) * 8, cores // groups, -(-batch // groups)
    bins, tail = -(-201 // members), batch - (groups - 1) * loops
    short_group, long_cores = members * (groups - 1) if tail < loops else cores, 201 - (bins - 1) * members
    fields = (
        *(
            0,
            batch,
            length - 400,
            400,
            160,
            frames,
            aligned,
            32,
            201,
            (ub - 72640) // 10 // (4 * aligned) * 4 * aligned,
        ),
        *(cores, groups, loops, 2 * bins, 2 * bins - 2, members, loops, -(-bins // 2), bins // 2, bins // 2),
        *((bins - 1) // 2, 2 * members, (aligned - frames) // 4, short_group, 2 * short_group, long_cores),
        *(2 * long_cores, tail, tail, 0),
    )
    return struct.pack("30I50i", *fields, 0, 402, frames, 400, 0, 0, 0, 400, *[0] * 42)


@pytest.fixture
def stft(run, write):
    def launch(batch, length, groups, code):
        angles = 2 * np.pi * np.outer(np.arange(201), np.arange(400)) / 400
        write("input/input_plan.bin", np.stack([np.cos(angles), -np.sin(angles)], 1).astype(np.float32).tobytes())
        write("input/input_x.bin", np.random.default_rng(0).uniform(-1, 1, (batch, length)).astype("f4").tobytes())
        write("input/tiling.bin", stft_tiling(batch, length, groups))
        Path("output").mkdir()
        return run(REFERENCE / "run_stft.asc", code=code)

    return launch


@pytest.mark.parametrize(("batch", "length"), [(1, 16000), (2, 3000)])
def test_stft(stft, cli, batch, length):
    assert stft(batch, length, batch, code=0).findings == []
    cli(f"stft input/input_x.bin --batch {batch} --golden output/output.bin -o built_in.bin")


@pytest.mark.parametrize(
    ("batch", "groups", "kind"),
    [(6, 6, "undefined"), (5, 3, "race"), (34, 2, "flag")],
    ids=["a slot is queued unloaded", "later frames are unordered", "a flag's counter overflows"],
)
def test_stft_defects_are_errors_at_its_own_lines(stft, batch, groups, kind):
    assert "stft.h" in files_of(stft(batch, 1040, groups, code=3), kind)
