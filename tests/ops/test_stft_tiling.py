import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendrun.ops.stft.launches import MAX_WORKSPACE_BYTES, cut
from ascendrun.ops.stft.problem import Problem
from ascendrun.ops.stft.tiling import work_of

VECTORS = json.loads((Path(__file__).parents[1] / "data/stft_tilings.json").read_text())["vectors"]
SYSTEM_WORKSPACE = 16 << 20  # the vendor's host asks for this much more, which its kernel never sees
UB = 196352


@pytest.mark.parametrize("vector", VECTORS)
def test_tiling_equals_the_vendors(vector):
    batch, length, cores, ub_bytes = vector["params"].values()
    [launch] = cut(Problem(batch, length, 400, 160, 201), cores, ub_bytes)
    fields = launch.tiling.to_dict()
    del fields["mmTilingData"]["usedCoreNum"], fields["mmTilingData"]["unread"]
    assert fields == vector["tiling"]
    assert (launch.tiling.pack()[:120].hex(), launch.tiling.size()) == (vector["hex"], 320)
    assert (launch.blocks, launch.workspace_bytes + SYSTEM_WORKSPACE) == (vector["blocks"], vector["workspaceBytes"])


@settings(max_examples=40)
@given(st.integers(1, 250), st.integers(1, 9000), st.integers(2, 4096), st.sampled_from([1, 7, 20, 24]))
def test_launches_cover_each_frame_once_and_blocks_each_bin(batch, frames, nfft, cores):
    frames = min(frames, 2**28 // (batch * nfft))
    whole = Problem(batch, frames - 1 + nfft, nfft, 1, nfft // 2 + 1)
    times = np.zeros((batch, frames), np.uint8)
    for launch in cut(whole, cores, UB):
        t, [placement] = launch.tiling, launch.args
        assert t.size_per_repeat > 0
        assert launch.workspace_bytes <= MAX_WORKSPACE_BYTES
        next_bin = np.zeros(t.batch, int)
        for block in range(cores):
            signals, bins, *_ = work_of(t, block)
            assert (next_bin[signals] == bins.start).all()
            next_bin[signals] = bins.stop
        assert (next_bin == whole.bins).all()
        for index in range(t.batch):
            signal, frame = divmod(placement.first_sample(index), whole.length)
            times[signal, frame : frame + t.frame_count] += 1
    assert (times == 1).all()


def test_an_hour_of_audio_is_framed_about_once():
    hour = Problem(1, 3600 * 16000, 400, 160, 201)
    tilings = [launch.tiling for launch in cut(hour, 24, UB)]
    assert sum(t.block_num * t.aic_batch_loop * t.frame_count for t in tilings) < 1.01 * hour.frames


def test_a_saved_tiling_replays_only_its_own_problem(cli, cli_json):
    cli("gen stft . --shape 2,100 --nfft 16 --hop 8")
    cli("tiling stft --shape 2,100 --nfft 16 --hop 8 --blocks 2 --save input/input_tiling.bin")
    replay = "stft --batch 2 --nfft 16 --tiling input/input_tiling.bin --verify --hop"
    assert cli_json(replay, 8)["blocks"] == 2
    assert "hop is 8, but this signal and these options need 4" in cli(replay, 4, code=2).stderr
