import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendrun import dtypes
from ascendrun.ops.add import padded_tiling, tiling

VECTORS = json.loads((Path(__file__).parents[1] / "data/add_tilings.json").read_text())
SIZES = st.integers(0, 3000) | st.integers(0, 2**29)


@pytest.mark.parametrize("vector", VECTORS["tiled"])
def test_tiled_equals_the_vendors(vector):
    params = vector["params"]
    struct = tiling.make_tiling(params["totalLength"], dtypes.by_name(params["dtype"]), params["numBlocks"])
    assert struct.to_dict() == vector["tiling"]
    assert struct.pack().hex() == vector["hex"]


@pytest.mark.parametrize("vector", VECTORS["padded"])
def test_padded_equals_the_vendors(vector):
    params = vector["params"]
    struct = padded_tiling.make_tiling(params["elemNum"], params["vectorCores"], params["ubBytes"])
    assert struct.to_dict() == vector["tiling"]
    assert struct.pack().hex() == vector["hex"]
    assert struct.used_core_num == vector["blocks"]


def assert_covered_once(shares, size):
    end = 0
    for share in shares:
        assert share.start == end
        assert sum(count * length for count, length in share.passes) == share.length
        assert all(count > 0 and length > 0 for count, length in share.passes)
        end += share.length
    assert end == size


@given(SIZES, st.sampled_from(tiling.DATA_TYPES), st.integers(1, 100), st.integers(1, 300))
def test_tiled_shares_cover_the_input_once_and_fit_their_slots(size, dtype, cores, tile_blocks):
    struct = tiling.make_tiling(size, dtype, cores, tile_blocks)
    shares = [tiling.share_of(struct, block) for block in range(cores)]
    assert_covered_once(shares, size)
    for block, share in enumerate(shares):
        assert all(length <= tiling.slot_length(struct, block) for _, length in share.passes)


@given(SIZES, st.integers(1, 100), st.integers(192, 262144))
def test_padded_shares_cover_the_input_once_and_fit_ub(size, cores, ub_bytes):
    struct = padded_tiling.make_tiling(size, cores, ub_bytes)
    assert 1 <= struct.used_core_num <= cores
    assert_covered_once([padded_tiling.share_of(struct, block) for block in range(struct.used_core_num)], size)
    assert 24 * struct.block_former <= ub_bytes
    assert struct.block_former % 8 == 0


def test_the_largest_tensor_does_not_wrap():
    struct = tiling.make_tiling(2**31, dtypes.int8, 8)
    assert (struct.block_length, struct.tile_num, struct.last_tile_length) == (2**28, 83886, 256)


def test_a_pass_is_rounded_down_to_fit_ub():
    struct = padded_tiling.make_tiling(8177, 1, 196352)
    assert (struct.block_former, struct.block_loop_cnt, struct.block_tail) == (8176, 2, 1)
