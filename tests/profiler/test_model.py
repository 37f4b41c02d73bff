"""What the model must get right whatever its constants are, and the vendor's rules for single instructions."""

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun import lang as asc
from ascendrun.device.enums import MTE2, MTE3, M, V
from ascendrun.device.soc import find_soc
from ascendrun.profiler.costs.constants import Timing
from ascendrun.profiler.record import recording
from ascendrun.runtime import Options, Runtime
from tests.harness import Output, global_tensor, launch, sync
from tests.profiler.kernels import CYCLES_PER_US, core_cycles, profile_of, streamed, ub

ALL = asc.PipeID.PIPE_ALL


def busy_cycles(profile, pipe, kind="aiv"):
    return profile.kinds[kind].busy_us[pipe] * CYCLES_PER_US


def test_double_buffering_beats_single():
    single, double = streamed(buffers=1), streamed(buffers=2)
    assert double.duration_us < 0.8 * single.duration_us
    assert double.bytes_per_path == single.bytes_per_path


def test_larger_tiles_beat_tiny_ones():
    tiny, large = streamed(tile=64), streamed(tile=4096)
    assert large.duration_us < tiny.duration_us / 5
    assert any("larger tiles" in hint for hint in tiny.hints)
    assert not any("larger tiles" in hint for hint in large.hints)


def test_an_uneven_split_shows_as_imbalance():
    even, uneven = streamed((65536,) * 4), streamed((163840, 32768, 32768, 32768))
    assert even.kinds["aiv"].moved_bytes.imbalance == 1
    assert uneven.kinds["aiv"].moved_bytes.imbalance == uneven.kinds["aiv"].instructions.imbalance == 2.5
    assert uneven.duration_us > 1.8 * even.duration_us
    assert any("more evenly" in hint for hint in uneven.hints)
    assert not any("more evenly" in hint for hint in even.hints)


def test_counts_are_exact():
    profile = streamed((8192, 8192), tile=1024)
    assert profile.bytes_per_path == {"GM->UB": 65536, "UB->GM": 65536}
    assert profile.instructions_per_pipe == {"MTE2": 16, "V": 32, "MTE3": 16}
    assert profile.peak_bytes == {"UB": 4 * 4096}


def test_padding_is_not_counted_as_moved():
    def kernel(x):
        asc.data_copy_pad(ub(0, 64), x, asc.DataCopyExtParams(3, 20, 4, 0), asc.DataCopyPadExtParams(asc.float32))

    assert profile_of(kernel, np.zeros(32, np.float32)).bytes_per_path == {"GM->UB": 60}


def test_the_sanitizer_changes_no_figure():
    assert streamed(check=False).to_json() == streamed(check=True).to_json()


# The vendor's guide gives the turns that each layout takes.
@pytest.mark.parametrize(
    ("src0", "src1", "block_stride", "turns"),
    [(0, 0x10100, 1, 1), (0, 0x4000, 1, 2), (0, 0x10000, 1, 2), (0, 0, 1, 1), (0, 0, 8, 4), (0, 0, 16, 8)],
)
def test_bank_conflicts_multiply_the_repeats(src0, src1, block_stride, turns):
    def cycles(repeats):
        def kernel():
            strides = asc.BinaryRepeatParams(1, block_stride, block_stride, 8, 8, 8)
            asc.add(ub(0x20000, 4096), ub(src0, 4096), ub(src1, 4096), 64, repeats, strides)

        return busy_cycles(profile_of(kernel, check=False), V)

    assert cycles(48) - cycles(16) == pytest.approx(32 * turns)


@pytest.mark.parametrize("dtype", [asc.float16, asc.float32])
def test_exp_takes_32_elements_a_cycle(dtype):
    def cycles(count):
        return busy_cycles(profile_of(lambda: asc.exp(ub(0, 4096, dtype), ub(0, 4096, dtype), count), check=False), V)

    assert cycles(4096) - cycles(1024) == pytest.approx(3072 / 32)


@pytest.mark.parametrize(
    ("dtype", "sums", "per_cycle"),
    [(asc.float16, asc.float32, 4096), (asc.float32, asc.float32, 1024), (asc.int8, asc.int32, 8192)],
)
def test_the_cube_runs_at_its_published_rate(dtype, sums, per_cycle):
    def cycles(k):
        def kernel():
            a, b = (asc.LocalTensor(dtype, at, 0, 64 * 128) for at in (asc.TPosition.A2, asc.TPosition.B2))
            asc.mmad(asc.LocalTensor(sums, asc.TPosition.CO1, 0, 4096), a, b, asc.MmadParams(64, 64, k))

        return busy_cycles(profile_of(kernel, check=False, kernel_type=asc.KernelType.AIC_ONLY), M, "aic")

    assert cycles(128) - cycles(64) == pytest.approx(64 * 64 * 64 / per_cycle)


def test_only_dependent_vector_instructions_wait_for_each_other():
    def cycles(addresses, **options):
        def kernel():
            for address in addresses:
                asc.duplicate(ub(address, 512), 1.0, 512)

        return core_cycles(profile_of(kernel, check=False, **options))

    apart = cycles(range(0, 20480, 2048))
    assert cycles([0] * 10) == pytest.approx(apart + 9 * Timing().vector_latency)
    assert cycles([0] * 10, auto_sync=False) == pytest.approx(apart)


@pytest.mark.parametrize("wait", [lambda: sync(asc.HardEvent.MTE2_V), lambda: asc.pipe_barrier(ALL)])
def test_pipes_overlap_unless_one_waits(wait):
    def kernel(x, between):
        asc.data_copy(ub(0, 8192), x, 8192)
        between()
        asc.duplicate(ub(65536, 16384), 0.0, 16384)

    free, ordered = (profile_of(kernel, np.zeros(8192, np.float32), each) for each in (lambda: None, wait))
    assert core_cycles(free) == pytest.approx(busy_cycles(free, MTE2), abs=10)
    assert core_cycles(ordered) == pytest.approx(busy_cycles(free, MTE2) + busy_cycles(free, V), abs=10)


def test_a_scalar_read_waits_for_the_copy_that_feeds_it():
    def kernel(x, address):
        asc.data_copy(ub(0, 8192), x, 8192)
        for index in range(20):
            ub(address, 8192).get_value(index)

    fed, apart = (profile_of(kernel, np.zeros(8192, np.float32), at, check=False) for at in (0, 65536))
    assert core_cycles(fed) - core_cycles(apart) == pytest.approx(20 * Timing().scalar_access_cycles)


def test_a_core_waits_for_a_flag_that_a_later_core_sets():
    def kernel(slow):
        if asc.get_block_idx() == slow:
            for _ in range(40):
                asc.duplicate(ub(0, 16384), 0.0, 16384)
        asc.sync_all()
        if asc.get_block_idx() != slow:
            for _ in range(40):
                asc.duplicate(ub(0, 16384), 0.0, 16384)

    for slow in (0, 1):
        profile = profile_of(kernel, slow, blocks=2, kernel_type=asc.KernelType.MIX_AIV_1_0)
        assert 2 * 40 * 256 < core_cycles(profile) < 2.4 * 40 * 256


def test_blocks_beyond_the_cores_wait_their_turn():
    def kernel():
        for _ in range(8):
            asc.exp(ub(0, 32768), ub(0, 32768), 32768)

    one_round, two_rounds = (profile_of(kernel, blocks=blocks, check=False) for blocks in (48, 49))
    assert two_rounds.duration_us > one_round.duration_us + 1
    assert profile_of(kernel, blocks=96, check=False).duration_us == pytest.approx(
        one_round.duration_us + core_cycles(one_round) / CYCLES_PER_US
    )


TILE = 32768


def read_tiles(x, tiles, times=1, skew=0, bypass=False):
    if bypass:
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for _ in range(times):
        for tile in range(tiles):
            asc.data_copy(ub(0, TILE), x[(asc.get_block_idx() * tiles + tile) * TILE + skew :], TILE)


def read_us(blocks, tiles, *args, **options):
    x = Output(dtypes.float32, (blocks * tiles + 1) * TILE)
    profile = profile_of(read_tiles, x, tiles, *args, blocks=blocks, check=False, **options)
    return profile.duration_us - profile.launch_us


def test_cores_share_the_bandwidth_of_memory():
    nominal_us = 48 * 8 * 4 * TILE / 1.8e6
    assert read_us(1, 8) < nominal_us < read_us(48, 8) < 1.4 * nominal_us


def test_a_second_pass_comes_from_l2_unless_it_is_bypassed():
    once, cached, bypassed = read_us(48, 4), read_us(48, 4, 2), read_us(48, 4, 2, 0, True)
    assert cached < 1.5 * once < 1.8 * once < bypassed


def test_l2_forgets_what_outgrows_it():
    soc = find_soc("910B1")

    def second_launch_us(l2_bytes):
        kernel = asc.jit(lambda x: read_tiles(global_tensor(x), 8))
        with Runtime(soc._replace(l2_bytes=l2_bytes), Options(check=False, profile=True)) as runtime:
            x = runtime.malloc(8 * 4 * TILE, "x").view(dtypes.float32)
            kernel[1, runtime.create_stream()](x)
            first = runtime.report.profile.duration_us
            kernel[1, runtime.create_stream()](x)
            assert runtime.report.profile.launches == 2
            assert runtime.report.profile.bytes_per_path == {"GM->UB": 2 << 20}
            return (runtime.report.profile.duration_us - first) / first

    assert second_launch_us(2 << 20) < 0.6
    assert second_launch_us(1 << 19) == pytest.approx(1)


def test_a_short_kernel_is_faster_on_few_cores_and_when_it_has_just_run():
    kernel = asc.jit(lambda: asc.duplicate(ub(0, 64), 0.0, 64))

    def durations(blocks):
        with Runtime(find_soc("910B1"), Options(profile=True)) as runtime:
            for _ in range(2):
                kernel[blocks, runtime.create_stream()]()
                yield runtime.report.profile.duration_us

    (few, _), (first, both) = durations(2), durations(48)
    assert few < both - first < 0.6 * first


def test_a_queue_costs_the_scalar_unit_more_than_a_flag():
    def kernel(is_queued):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, 1, 256)
        for _ in range(100):
            if is_queued:
                queue.enque(queue.alloc_tensor(asc.float32))
                queue.free_tensor(queue.deque(asc.float32))
            else:
                sync(asc.HardEvent.MTE2_V)
                sync(asc.HardEvent.V_MTE2)

    queued, flagged = (core_cycles(profile_of(kernel, each, check=False)) for each in (True, False))
    assert queued / flagged == pytest.approx(Timing().queue_cycles / Timing().issue_cycles, rel=0.05)


def test_rows_that_end_within_a_block_cost_more():
    def cycles(length):
        def kernel(x):
            rows = asc.DataCopyExtParams(100, length, 512 - length, 0)
            asc.data_copy_pad(ub(0, 12800), x, rows, asc.DataCopyPadExtParams(asc.float32))

        return busy_cycles(profile_of(kernel, np.zeros(12800, np.float32)), MTE2)

    assert cycles(508) - cycles(512) == pytest.approx(100 * Timing().ragged_row_cycles)


def test_a_misaligned_row_moves_one_more_piece():
    def memory_us(skew):
        def kernel(x):
            asc.data_copy(ub(0, 32768), x[skew:], asc.DataCopyParams(256, 16, 16, 0))

        return profile_of(kernel, np.zeros(66000, np.float32)).memory_us

    assert memory_us(8) / memory_us(0) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("base", [-64, 1 << 20, 1 << 70])
def test_a_copy_outside_its_allocation_is_still_profiled(base):
    outcome = launch(lambda x: asc.data_copy(ub(0, 64), x[base:], 64), np.zeros(64, np.float32), profile=True)
    assert "out-of-bounds" in outcome.kinds
    assert outcome.report.profile.bytes_per_path == {"GM->UB": 256}


def test_a_long_tape_goes_to_a_file_and_gives_the_same_profile(monkeypatch):
    held = streamed((32768, 32768), tile=64)
    monkeypatch.setattr(recording, "MEMORY_LIMIT_BYTES", 0)
    stored = []
    store = recording.Recording.store
    monkeypatch.setattr(
        recording.Recording, "store", lambda self, tape, *lists: (store(self, tape, *lists), stored.extend(tape.chunks))
    )
    assert streamed((32768, 32768), tile=64).to_json() == held.to_json()
    assert len(stored) > 2
    assert all(isinstance(chunk, tuple) for chunk in stored)


def test_hints_name_serial_pipes_and_bank_conflicts():
    def serial(x, z):
        for offset in range(0, 65536, 4096):
            asc.data_copy(ub(0, 4096), x[offset:], 4096)
            asc.pipe_barrier(ALL)
            asc.exp(ub(0, 4096), ub(0, 4096), 4096)
            asc.pipe_barrier(ALL)
            asc.data_copy(z[offset:], ub(0, 4096), 4096)
            asc.pipe_barrier(ALL)

    def adding(second):
        for _ in range(100):
            asc.add(ub(0x20000, 4096), ub(0, 4096), ub(second, 4096), 4096)

    profile = profile_of(serial, np.zeros(65536, np.float32), Output(dtypes.float32, 65536))
    assert any("take turns" in hint for hint in profile.hints)
    assert sum(profile.kinds["aiv"].share(pipe) for pipe in (MTE2, V, MTE3)) == pytest.approx(1, abs=0.03)
    assert not any("take turns" in hint for hint in streamed().hints)
    assert any("bank conflicts" in hint for hint in profile_of(adding, 0x4000, check=False).hints)
    assert not any("bank conflicts" in hint for hint in profile_of(adding, 0x4100, check=False).hints)
