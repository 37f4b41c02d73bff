"""`--profile` and `--trace` as a user meets them."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from ascendrun.profiler.results import trace
from tests.conftest import ROOT


@pytest.fixture
def inputs(cli):
    cli("gen add . --shape 65536 --dtype fp32")


def slices_in(path):
    """Checks the rules of the Trace Event format, and returns the complete events by process and thread name."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {(e["name"], e["pid"], e.get("tid")): e["args"].get("name") for e in events if e["ph"] == "M"}
    tracks = defaultdict(list)
    for event in events:
        assert event["ph"] in "MX"
        if event["ph"] == "X":
            assert isinstance(event["name"], str)
            assert type(event["pid"]) is type(event["tid"]) is int
            assert event["ts"] >= 0 <= event["dur"]
            process = names["process_name", event["pid"], None]
            tracks[process, names["thread_name", event["pid"], event["tid"]]].append(event)
    for track in tracks.values():
        assert all(first["ts"] + first["dur"] <= second["ts"] for first, second in pairwise(track))
    return tracks


def test_json_keeps_counts_apart_from_estimates(inputs, cli_json):
    profile = cli_json("add --profile")["profile"]
    assert profile["counts"]["bytes"] == {"GM->UB": 2 * 4 * 65536, "UB->GM": 4 * 65536}
    assert profile["counts"]["balance"]["aiv"]["cores"] == 8
    estimates = profile["estimates"]
    assert set(estimates["pipes"]) == {"aiv_scalar_time", "aiv_vec_time", "aiv_mte2_time", "aiv_mte3_time"}
    assert estimates["bound"] == max(estimates["pipes"], key=lambda name: estimates["pipes"][name]["us"])
    assert 0 < estimates["pipes"]["aiv_mte2_time"]["us"] < profile["duration_us"]
    assert "x_gm[offset:]" in estimates["lines"][0]["text"]
    assert profile["calibrated"]


def test_the_summary_shows_counts_estimates_lines_and_a_timeline(inputs, cli):
    text = cli("add --profile").stdout
    for part in ("GM->UB 512 KiB", "bound by aiv_scalar_time", "kernel.py:", "timeline core 0"):
        assert part in text
    assert "no measurements" not in text
    assert cli("add --profile -q").output == ""


def test_a_chip_without_measurements_says_so(inputs, cli, cli_json):
    assert "no measurements of Ascend950PR_9589" in cli("add --profile --soc 950").stdout
    assert cli_json("add --profile --soc 910B4")["profile"]["calibrated"] is False


def test_vector_range_beats_scalar(cli_json):
    scalar, vector = (
        cli_json(f"range --end 20000 --blocks 2 --kernel {kernel} --profile")["profile"]
        for kernel in ("scalar", "vector")
    )
    assert vector["duration_us"] < scalar["duration_us"] / 10


def test_a_trace_has_a_track_for_each_core_and_pipe(inputs, cli_json):
    reply = cli_json("add --trace out/trace.json")
    tracks = slices_in("out/trace.json")
    (launch,) = tracks.pop(("launches", "kernel"))
    assert launch["dur"] == pytest.approx(reply["profile"]["duration_us"], abs=0.001)
    assert set(tracks) == {(f"core {core} (aiv)", pipe) for core in range(8) for pipe in ("V", "MTE2", "MTE3")}
    events = [event for track in tracks.values() for event in track]
    assert len(events) == sum(reply["profile"]["counts"]["instructions"].values())
    assert not reply["trace"]["truncated"]
    source = (ROOT / "ascendrun/ops/add/kernel.py").read_text().splitlines()
    for event in tracks["core 3 (aiv)", "V"]:
        assert "add(z_local, " in source[int(event["args"]["source"].removeprefix("kernel.py:")) - 1]
    # Data flows in order: two loads, the sum, the store.
    loads, (add, *_), (store, *_) = (tracks["core 0 (aiv)", pipe] for pipe in ("MTE2", "V", "MTE3"))
    assert loads[1]["ts"] + loads[1]["dur"] <= add["ts"] < add["ts"] + add["dur"] <= store["ts"]


def test_a_long_trace_keeps_its_first_part_and_says_so(inputs, cli, monkeypatch):
    cli("add --trace whole.json")
    monkeypatch.setattr(trace, "SLICE_LIMIT", 80)
    assert "first part: 80 of" in cli("add --trace part.json").stdout
    assert json.loads(Path("part.json").read_text())["otherData"]["truncated"]
    whole = slices_in("whole.json")
    assert all(track == whole[name][: len(track)] for name, track in slices_in("part.json").items())


def test_a_mixed_kernel_shows_both_kinds_of_core(cli, cli_json):
    cli("gen stft . --shape 1,4000")
    profile = cli_json("stft --trace trace.json")["profile"]
    assert profile["estimates"]["pipes"]["aic_mac_time"]["us"] > 0
    assert {("cube core 0 (aic)", "M"), ("vector core 0 (aiv)", "MTE3")} <= set(slices_in("trace.json"))


@pytest.mark.parametrize(
    ("path", "cause"),
    [("input", "a folder"), ("input/input_x.bin", "it is the input"), ("output/output.bin", "two different outputs")],
)
def test_a_bad_trace_path_is_refused_before_the_run(inputs, cli, path, cause):
    assert cause in cli("add --trace", path, code=2).stderr
    assert not Path("output/output.bin").exists()


def test_nothing_is_imported_when_it_is_off(inputs):
    code = "import sys; from ascendrun.cli.app import app\ntry: app(['add'])\nfinally: print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "ascendrun.sanitizer" in modules
    assert "profiler" not in modules
    assert "device.timing" not in modules


PROGRAM = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void load(__gm__ uint8_t* x, int bypass)
{
    GlobalTensor<float> source;
    source.SetGlobalBuffer((__gm__ float*)x);
    if (bypass) source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    LocalTensor<float> tile(TPosition::VECIN, 0, 16384);
    DataCopy(tile, source[16384], 16384);
    if (bypass == 2) DataCopy(tile, source, DataCopyParams{5000, 1, 0, 0});  // too many rows
}
int main(int argc, char** argv)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream;
    aclrtCreateStream(&stream);
    uint8_t* x;
    aclrtMalloc((void**)&x, 131072, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(x, 131072, 0, 131072);
    for (int i = 0; i < 2; ++i) load<<<1, 0, stream>>>(x, i * (argc - 1));
    aclrtSynchronizeStream(stream);
    aclrtFree(x);
}
"""


@pytest.mark.skipif(not (shutil.which("g++") or shutil.which("clang++")), reason="no C++ compiler is installed")
def test_a_cpp_program_is_profiled_over_all_its_launches(cli, workdir, monkeypatch):
    def run(*args, code=0):
        return json.loads(cli("run load.asc --json --trace trace.json --", *args, code=code).stdout)["profile"]

    monkeypatch.setenv("ASCENDRUN_CACHE", str(workdir / "cache"))
    Path("load.asc").write_text(PROGRAM)
    assert run("and", "stop", code=3) is None
    assert not Path("trace.json").exists()

    profile = run()
    assert (profile["launches"], profile["counts"]["bytes"]) == (2, {"GM->UB": 131072})
    assert profile["estimates"]["lines"][0]["text"] == "DataCopy(tile, source[16384], 16384);"
    cold, warm = slices_in("trace.json")["core 0 (aiv)", "MTE2"]
    assert cold["args"]["source"] == "load.asc:10"
    assert warm["dur"] < cold["dur"] / 2
    run("bypass")
    cold, bypassed = slices_in("trace.json")["core 0 (aiv)", "MTE2"]
    assert bypassed["dur"] == pytest.approx(cold["dur"], abs=0.002)
