import pytest

from ascendrun import lang as asc
from ascendrun.device.matmul.fit import misfits
from ascendrun.device.soc import DEFAULT_SOC, find_soc

# Every memory is exactly full.
FULL = {"base_m": 128, "base_n": 256, "base_k": 64, "db_l0a": 2, "db_l0b": 2, "depth_a1": 16, "depth_b1": 8}


def sentences(soc=DEFAULT_SOC, dtype=asc.half, options={}, **fields):  # noqa: B006
    return misfits(asc.TCubeTiling(**FULL | {"is_bias": 1} | fields), soc, dtype, dtype, asc.float32, **options)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"base_k": 128, "db_l0a": 1, "depth_a1": 1, "depth_b1": 1},  # L0B is halved only together with L0A
        {"base_m": 64, "base_n": 512, "base_k": 32, "is_bias": 0},
        {"base_m": -1, "base_n": -1, "base_k": -1, "depth_a1": -1, "depth_b1": -1},
        {"depth_a1": 99, "options": {"in_l1": "B"}},
        {"dtype": asc.int4, "base_k": 256},
        {"dtype": asc.int8, "base_k": 256, "depth_a1": 8, "options": {"is_sparse": True}},
        {"soc": find_soc("950"), "db_l0c": 2},
    ],
)
def test_what_runs_on_a_chip_fits(changes):
    assert sentences(**changes) == []


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"base_m": 272, "base_n": 16}, "69632 bytes of L0A, which has 65536: baseM 272 x baseK 64 of float16 x dbL0A"),
        ({"base_k": 80}, "81920 bytes of L0B, which has 65536: baseN 256 x baseK 80 of float16 x dbL0B 2"),
        ({"db_l0c": 2}, "262144 bytes of L0C, which has 131072: baseM 128 x baseN 256 of 4-byte sums x dbL0C 2"),
        ({"base_m": 16, "base_n": 272, "base_k": 16}, "1088 bytes of the bias table, which has 1024: baseN 272"),
        ({"depth_a1": 31}, "540672 bytes of L1, which has 524288: depthA1 31 x baseM 128 x baseK 64 of float16 and"),
    ],
)
def test_each_memory_that_overflows_is_named_with_its_numbers(changes, start):
    [sentence] = sentences(**{"depth_a1": 1, "depth_b1": 1} | changes)
    assert sentence.startswith(f"the tiling needs {start}")
