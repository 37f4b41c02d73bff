"""The host's scratch-size queries: the figures of A2, and agreement with the calls."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.declare.table import load_families
from ascendrun.device.library.forms.host_queries import QUERIES
from ascendrun.device.soc import find_soc
from ascendrun.errors import BadInput
from tests.harness import scratch, try_in_ub

A2 = find_soc("910B1")


def query(name):
    load_families()
    return QUERIES[name][0]


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("GetTanhMaxMinTmpSize", ([4, 256], 2, False), (8192, 1024)),
        ("GetTanhMaxMinTmpSize", ([8], 4, False), (256, 256)),
        ("GetSinMaxMinTmpSize", ([1024], 4, True), (8192, 512)),
        ("GetExpMaxMinTmpSize", ([1024], 2, False), (16384, 1024)),
        ("GetLogMaxMinTmpSize", ([1024], 2, False), (0, 0)),
        ("GetClampMaxMinTmpSize", ([1024], 4, False), (1024, 64)),
        ("GetPowerMaxMinTmpSize", ([1], [128], False, 4, False), (2816, 1536)),
        ("GetPowerMaxMinTmpSize", ([16], [16], False, 2, False), (2048, 2048)),
        ("GetPowerTmpBufferFactorSize", (True, True, True, 4), (6, 0)),
        ("GetLgammaTmpBufferFactorSize", (2,), (13, 0)),
        ("GetAcoshMaxMinTmpSize", ([64], 4, False), (1024, 256)),
        ("GetBroadCastMaxMinTmpSize", (A2, [2, 1], [2, 65], 4, False), (832, 2560)),
        ("GetErfcTmpBufferFactorSize", (2,), (16, 0)),
        ("GetRoundMaxMinTmpSize", (A2, [1024], 2, False), (2048, 256)),
        ("GetReGluMaxMinTmpSize", ([1024], 4, False), (256, 256)),
        ("GetGeluMinTmpSize", ([1024], 2), 768),
        ("GetGeluMaxTmpSize", ([1024], 2), 12288),
        ("GetDropOutMaxMinTmpSize", ([4, 256], 4, False), (8192, 512)),
        ("GetBroadCastMaxMinTmpSize", (A2, [16, 1], [16, 7], 4, False), (1024, 512)),
        ("GetBroadCastMaxMinTmpSize", (A2, [1, 8], [16, 8], 4, False), (32, 32)),
        ("GetSelectMaxMinTmpSize", ([2, 4096], [1], 4, [2, 4128], 1, False), (25088, 16896)),
    ],
)
def test_figures(name, inputs, expected):
    assert query(name).function(*inputs) == expected


@pytest.mark.parametrize(
    ("name", "for_halves", "for_floats"),  # 32 elements for each intermediate tensor, or one block for Sigmoid's
    [
        ("Tanh", 256, 128),
        ("Cos", 512, 384),
        ("Asin", 384, 512),
        ("Erfc", 768, 640),
        ("Lgamma", 1664, 1024),
        ("Ceil", 128, 128),
        ("Sign", 192, 384),
        ("Sigmoid", 32, 32),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_least_scratch_that_a_call_works_with(name, dtype, for_halves, for_floats):
    x, least = np.ones(512, dtype), for_halves if dtype is np.float16 else for_floats
    assert least <= query(f"Get{name}MaxMinTmpSize").function([512], x.itemsize, False).least

    def kinds(size):
        return try_in_ub(
            lambda d, s: getattr(asc, name.lower())(d, s, scratch(asc.uint8, size + 32)[32:], 512), x, x
        ).kinds

    assert (kinds(least), kinds(least - 32)) == ([], ["capacity"])


@pytest.mark.parametrize(
    ("name", "inputs", "most", "least"),  # in floats, by the formulas of the vendor's source
    [
        ("softmax", ([2, 5, 128], 2), 10 * (16 + 128 + 64), 16 + 128 + 64),
        ("softmax_grad", ([10, 128], 2, False), 10 * (32 + 384 + 64), 32 + 384 + 64),
        ("softmax_grad", ([10, 128], 4, True), 10 * (8 + 128 + 64), 8 + 128 + 64),
        ("softmax_flash_v2", ([64, 1024], 4, 4, True, True), 8 * (8 + 128), 8 * (8 + 128)),
        ("softmax_flash_v2", ([40, 48], 2, 4, True, False, True), 40 * (16 + 48 + 64), 16 * (16 + 48 + 64)),
        ("softmax_flash_v3", ([8, 512], 2, 4, True), 8 * (40 + 1024 + 64), 40 + 1024 + 64),
        ("layer_norm", ([2, 5, 32, 30], 4, True), 2 * 320 + 2 * 16, 2 * 32 + 2 * 16),
        ("layer_norm_separate", ([10, 30], 2, False, True, False), 64 * 17 + 16, 128 + 16),
        ("layer_norm_grad", ([2, 5, 32, 32], 4, False), 6 * 32 * 32, 6 * 320),
        ("rms_norm", ([2, 5, 32], 2), 2 * 320 + 16, 2 * 32 + 8),
        ("welford_finalize", ([200], 4, False), 128 + 400, 256),
    ],
)
def test_the_scratch_of_softmax_and_the_norms(name, inputs, most, least):
    assert getattr(asc, f"{name}_scratch")(*inputs) == (4 * most, 4 * least)


@pytest.mark.parametrize(
    ("shape", "fitting", "expected"),
    [([21, 40], 11, (8, 2, 5)), ([21, 40], 5, (5, 4, 1)), ([48, 64], 40, (24, 2, 0)), ([64, 512], 64, (16, 4, 0))],
)
def test_softmax_takes_groups_of_eight_rows_and_leaves_basic_blocks_no_tail(shape, fitting, expected):
    tiling = asc.softmax_tiling(shape, 4, fitting * 4 * (shape[1] + 72))
    assert (tiling.split_m, tiling.range_m, tiling.tail_m) == expected


def test_declarations():
    inputs = "const TensorShape& srcShape, uint32_t typeSize"
    assert query("GetGeluMinTmpSize").declaration == f"uint32_t GetGeluMinTmpSize({inputs})"
    assert query("GetSwiGLUMaxMinTmpSize").declaration == (
        f"void GetSwiGLUMaxMinTmpSize({inputs}, uint32_t& maxValue, uint32_t& minValue, bool isReuseSource)"
    )


def test_bad_shapes_are_named():
    with pytest.raises(BadInput, match="negative"):
        query("GetTanhMaxMinTmpSize").function([-1, 8], 2, False)
    with pytest.raises(BadInput, match=r"\[2, 1\] to \[4, 8\]"):
        query("GetBroadCastMaxMinTmpSize").function(A2, [2, 1], [4, 8], 4, False)
