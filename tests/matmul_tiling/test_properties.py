"""Random settings against the rules of the vendor's TCubeTiling page, which are checked here from plain numbers."""

import random
from collections import Counter
from math import ceil

import pytest

from ascendrun import dtypes
from ascendrun.device.matmul.fit import misfits
from ascendrun.device.soc import find_soc
from ascendrun.lang import TCubeTiling
from ascendrun.ops import matmul_tiling as host

KIB = 1024
L0C = {"910B1": 128 * KIB, "910B4": 128 * KIB, "950": 256 * KIB}
TYPES = [dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.int8, dtypes.int4]
GM, ND, NZ = host.TPosition.GM, host.CubeFormat.ND, host.CubeFormat.NZ


class Case:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.chip, self.dtype = rng.choice(list(L0C)), rng.choice(TYPES)
        self.c0 = 256 // self.dtype.bits
        self.is_nz, self.turns_a, self.turns_b, self.has_bias, self.splits_k = (rng.random() < 0.3 for _ in range(5))
        unit = 64 if self.is_nz or rng.random() < 0.4 else 1
        self.shape = [unit * rng.randint(1, max(1, rng.choice([20, 300, 9000]) // unit)) for _ in range(3)]
        self.cores = rng.choice([1, 2, 3, 7, 8, 20, 24, 40, 48])
        self.fixed = [rng.choice([-1, -1, -1, 64, 128]) if length >= 128 else -1 for length in self.shape]
        self.l1 = rng.choice([512 * KIB - 256, 256 * KIB, 160 * KIB])
        self.l0c = rng.choice([L0C[self.chip], 64 * KIB])
        self.order = rng.choice(list(host.MatrixTraverse))
        self.multiple = rng.choice([-1, -1, 64, 80])
        self.has_vector = self.dtype.is_int() and rng.random() < 0.5
        self.c_position = rng.choice([GM, host.TPosition.VECIN])

    def tile(self):
        tiler, tiling = host.MultiCoreMatmulTiling(find_soc(self.chip)), TCubeTiling()
        statuses = [
            tiler.set_a_type(GM, NZ if self.is_nz else ND, self.dtype, self.turns_a),
            tiler.set_b_type(GM, NZ if self.is_nz else ND, self.dtype, self.turns_b),
            tiler.set_c_type(self.c_position, ND, dtypes.float32),
            tiler.set_dequant_type(host.DequantType(self.has_vector)),
            tiler.enable_bias(self.has_bias),
            tiler.set_shape(*self.shape),
            tiler.set_dim(self.cores),
            tiler.set_fix_split(*self.fixed),
            tiler.set_buffer_space(self.l1, self.l0c),
            tiler.set_traverse(self.order),
            tiler.set_align_split(self.multiple, self.multiple, -1),
            tiler.enable_multi_core_split_k(self.splits_k),
            tiler.get_tiling(tiling),
        ]
        assert not any(statuses)
        return tiling


def check_pieces(case, t):
    """Each core finds its piece as the vendor's samples do. Together they must add up to the product."""
    (m, n, k), single = case.shape, (t.single_core_m, t.single_core_n, t.single_core_k)
    assert (t.m, t.n, t.k_a, t.k_b) == (m, n, k, k)
    assert 1 <= t.used_core_num <= case.cores
    assert case.splits_k or t.single_core_k == k
    along_m, in_a_slice = ceil(m / single[0]), t.used_core_num // ceil(k / single[2])
    starts, volume = Counter(), 0
    for core in range(t.used_core_num):
        place = (core % in_a_slice % along_m, core % in_a_slice // along_m, core // in_a_slice)
        sizes = [min(step, whole - at * step) for at, step, whole in zip(place, single, case.shape, strict=True)]
        assert min(sizes) > 0
        starts[place] += 1
        volume += sizes[0] * sizes[1] * sizes[2]
    assert volume == m * n * k and set(starts.values()) == {1}
    for axis, (length, whole) in enumerate(zip(single, case.shape, strict=True)):
        assert length <= whole
        if length < whole:
            assert length % (case.c0 if axis == 2 else 16) == 0
            assert axis == 2 or length % case.multiple == 0


def check_blocks(case, t):
    size = case.dtype.bits / 8
    bases = (t.base_m, t.base_n, t.base_k)
    assert all(fixed in (-1, base) for fixed, base in zip(case.fixed, bases, strict=True))
    assert min(bases) > 0 and t.base_m % 16 == t.base_n % 16 == t.base_k % case.c0 == 0
    assert t.base_k % 16 == 0 or (case.turns_b and not case.turns_a)
    assert {t.db_l0a, t.db_l0b, t.db_l0c} <= {1, 2}
    assert t.base_m * t.base_k * size * t.db_l0a <= 64 * KIB
    assert t.base_n * t.base_k * size * t.db_l0b <= 64 * KIB
    assert t.base_m * t.base_n * 4 * t.db_l0c == t.share_l0c_size <= case.l0c
    assert t.is_bias == case.has_bias and t.base_n * 4 * t.is_bias <= KIB
    assert t.iterate_order == (case.order is host.MatrixTraverse.FIRSTN)
    if case.fixed == [-1, -1, -1]:
        assert t.db_l0a == t.db_l0b == 2


def check_loads(case, t):
    size = case.dtype.bits / 8
    assert t.depth_a1 / (t.step_m * t.step_k_a) in (1, 2) and t.depth_b1 / (t.step_n * t.step_k_b) in (1, 2)
    blocks = (t.base_m * t.depth_a1 + t.base_n * t.depth_b1) * t.base_k * size
    assert blocks + t.base_n * (4 * case.has_bias + 8 * case.has_vector) == t.share_l1_size <= case.l1
    loads_a, loads_b = (ceil(t.single_core_k / (t.base_k * step)) for step in (t.step_k_a, t.step_k_b))
    assert 1 in (loads_a, t.step_m) and 1 in (loads_b, t.step_n)
    assert loads_a % loads_b == 0 or loads_b % loads_a == 0
    assert (t.step_m if t.iterate_order else t.step_n) == 1  # so that tiles come in plain order


@pytest.mark.parametrize("first", range(0, 1200, 200))
def test_a_tiling_covers_the_product_once_and_fits_the_chip(first, capsys):
    for seed in range(first, first + 200):
        case = Case(seed)
        tiling = case.tile()
        assert capsys.readouterr().err == "", seed
        check_pieces(case, tiling)
        check_blocks(case, tiling)
        check_loads(case, tiling)
        assert misfits(tiling, find_soc(case.chip), case.dtype, case.dtype, dtypes.float32) == []
