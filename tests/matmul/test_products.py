"""Random shapes, types, formats and ways to call the object, against numpy."""

import random
from math import ceil

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun import lang as asc
from ascendrun.device.soc import find_soc
from ascendrun.ops import matmul_tiling as host
from tests.harness import Output, global_tensor, launch, scratch, sync
from tests.matmul import kit
from tests.matmul.kit import CUBE, GM, ND, ND_ALIGN, NZ, ONE_VECTOR, TWO_VECTORS, UB, up, whole_numbers

RESULTS = {
    asc.float16: [asc.float32, asc.float16],
    asc.bfloat16: [asc.float32, asc.bfloat16],
    asc.float32: [asc.float32],
    asc.int8: [asc.int32, asc.float16, asc.int8],
}
SIGNED_BYTES = 1 << 46


class Case:
    def __init__(self, seed, c_formats=(ND,)):
        self.rng = rng = random.Random(seed)
        self.dtype = rng.choice(list(RESULTS))
        self.c_dtype, self.c_format = rng.choice(RESULTS[self.dtype]), rng.choice(c_formats)
        self.group = 32 // self.dtype.itemsize
        self.m, self.n, self.k = m, n, k = [rng.choice([rng.randint(1, 100), 32 * rng.randint(1, 3)]) for _ in "mnk"]
        if self.c_format is NZ and self.c_dtype is asc.int8:  # else half of the last column stays unwritten
            self.n = n = up(n, 32)
        self.formats = [rng.choice([ND, ND, NZ]) for _ in "ab"]
        self.turns = [rng.random() < 0.5 for _ in "ab"]
        self.a, self.b = (
            whole_numbers(shape, self.dtype.numpy, seed + at) for at, shape in enumerate([(m, k), (k, n)])
        )
        self.sums = asc.int32 if self.dtype is asc.int8 else asc.float32
        self.bias = whole_numbers(n, self.sums.numpy, seed) if rng.random() < 0.5 else None
        self.is_scaled = self.dtype is asc.int8 and self.c_dtype is not asc.int32
        self.has_scale_vector = self.is_scaled and rng.random() < 0.5
        choices = [rng.choice([1, 2, 0.5]) for _ in range(n if self.has_scale_vector else 1)]
        self.scales = np.array(choices if self.is_scaled else [1], np.float32)
        self.config = asc.MatmulConfig(**{rng.choice(["do_norm", "do_multi_data_load"]): True})
        self.config.en_unit_flag = rng.random() < 0.5
        unit = max(self.group, 16)
        self.base = [unit * rng.randint(1, 2) for _ in "mnk"]
        self.order, self.step, step_k = rng.randint(0, 1), rng.randint(1, 3), rng.randint(1, 2)
        if self.step > 1:  # the steps of M and N need the whole of K in L1
            step_k = ceil(k / self.base[2])
        step_m, step_n = (self.step, 1) if self.order else (1, self.step)
        self.tiling = kit.tiling(m, n, k, self.base, iterate_order=self.order, step_m=step_m, step_n=step_n)
        vars(self.tiling).update(step_k_a=step_k, step_k_b=step_k, is_bias=self.bias is not None)
        vars(self.tiling).update(depth_a1=step_m * step_k * rng.randint(1, 2), depth_b1=step_n * step_k * 2)
        vars(self.tiling).update(db_l0c=rng.randint(1, 2))

    def stored(self, matrix, at):
        matrix = matrix.T if self.turns[at] else matrix
        return kit.to_nz(matrix, self.group) if self.formats[at] is NZ else np.ascontiguousarray(matrix).ravel()

    def types(self, positions=(GM, GM, GM)):
        a, b = (asc.MatmulType(positions[at], self.formats[at], self.dtype, self.turns[at]) for at in (0, 1))
        return a, b, asc.MatmulType(positions[2], self.c_format, self.c_dtype), asc.MatmulType(GM, ND, self.sums)

    @property
    def expected(self):
        exact = self.a.astype(np.float64) @ self.b.astype(np.float64) + (0 if self.bias is None else self.bias)
        scaled = exact * self.scales
        return (np.rint(scaled).clip(-128, 127) if self.c_dtype is asc.int8 else scaled).astype(self.c_dtype.numpy)

    @property
    def tiles(self):
        """As slices of C, in the order that the vendor's manual gives."""
        rows, columns = ([slice(at, at + base) for at in range(0, side, base)] for side, base in self._sides)
        if self.order:
            groups = [rows[at : at + self.step] for at in range(0, len(rows), self.step)]
            return [(row, column) for group in groups for column in columns for row in group]
        groups = [columns[at : at + self.step] for at in range(0, len(columns), self.step)]
        return [(row, column) for group in groups for row in rows for column in group]

    @property
    def _sides(self):
        return (self.m, self.base[0]), (self.n, self.base[1])

    def run(self, body, kernel_type, output, positions=(GM, GM, GM), extra=(), **keywords):
        words = self.scales.view(np.uint32).astype(np.uint64) | np.uint64(SIGNED_BYTES * (self.c_dtype is asc.int8))
        if self.c_format is NZ:  # the vendor's code then loads whole fractals of scales
            words = np.resize(words, up(self.n, 16))

        def kernel(a, b, bias, scales, *rest):
            matmul = kit.registered(*self.types(positions), self.config, self.tiling, **keywords)
            a, b = (in_ub(each) if positions[at] is UB else each for at, each in enumerate((a, b)))
            matmul.set_tensor_a(a, self.turns[0])
            matmul.set_tensor_b(b, self.turns[1])
            if self.bias is not None:
                matmul.set_bias(bias)
            if self.has_scale_vector:
                matmul.set_quant_vector(scales)
            elif self.is_scaled:
                matmul.set_quant_scalar(int(words[0]))
            body(matmul, *rest)
            matmul.end()

        def in_ub(tensor):
            count = len(operands[len(loaded)])
            loaded.append(scratch(self.dtype, count))
            asc.data_copy(loaded[-1], tensor, count)
            sync(asc.HardEvent.MTE2_MTE3)
            return loaded[-1]

        operands, loaded = [self.stored(self.a, 0), self.stored(self.b, 1)], []
        if UB in positions[:2]:
            operands = [np.resize(each, up(len(each), self.group)) for each in operands]
        bias = np.zeros(1, self.sums.numpy) if self.bias is None else self.bias
        outcome = launch(kernel, *operands, bias, words, *extra, output, kernel_type=kernel_type)
        assert outcome.findings == []
        return outcome.outputs[-1]


def take_each_tile(matmul, c):
    while matmul.iterate():
        matmul.get_tensor_c(c)


def iterate_all(matmul, c):
    matmul.iterate_all(c)


def iterate_all_and_wait(matmul, c):
    matmul.iterate_all(c, sync=False, wait_iterate_all=True)
    matmul.wait_iterate_all()


WAYS = [
    (CUBE, iterate_all),
    (CUBE, take_each_tile),
    (ONE_VECTOR, iterate_all),
    (ONE_VECTOR, take_each_tile),
    (ONE_VECTOR, iterate_all_and_wait),
]


@pytest.mark.parametrize("seed", range(120))
def test_a_product_into_global_memory(seed):
    case, (kernel_type, body) = Case(seed), WAYS[seed % len(WAYS)]
    c = case.run(body, kernel_type, Output(case.c_dtype, case.m * case.n))
    np.testing.assert_array_equal(c.reshape(case.m, case.n), case.expected)


@pytest.mark.parametrize("seed", range(200, 240))
def test_a_product_in_another_format(seed):
    case, (kernel_type, body) = Case(seed, (NZ, ND_ALIGN)), WAYS[seed % len(WAYS)]
    size = case.c_dtype.itemsize
    multiple = 32 // size if case.c_format is ND_ALIGN or size == 1 else 16
    c = case.run(body, kernel_type, Output(case.c_dtype, case.m * up(case.n, multiple)))
    c = kit.from_nz(c, case.m, multiple) if case.c_format is NZ else c.reshape(case.m, -1)
    np.testing.assert_array_equal(c[:, : case.n], case.expected)


@pytest.mark.parametrize("seed", range(300, 320))
def test_operands_and_result_in_ub(seed):
    case = Case(seed)
    count = case.m * case.n

    def body(matmul, c):
        result = scratch(case.c_dtype, up(count, 32))
        matmul.iterate_all(result)
        sync(asc.HardEvent.MTE2_MTE3)
        asc.data_copy_pad(c, result, asc.DataCopyExtParams(1, count * case.c_dtype.itemsize))

    c = case.run(body, ONE_VECTOR, Output(case.c_dtype, count), positions=(UB, UB, UB))
    np.testing.assert_array_equal(c.reshape(case.m, case.n), case.expected)


@pytest.mark.parametrize("seed", range(400, 440))
def test_tiles_come_in_order_and_packed(seed):
    case, is_sync = Case(seed), seed % 2 == 0
    slot, expected = case.base[0] * case.base[1], [case.expected[tile].ravel() for tile in case.tiles]

    def body(matmul, workspace, c):
        tile, done = scratch(case.c_dtype, slot), 0
        matmul.set_workspace(workspace)
        sizes = iter(map(len, expected))
        while matmul.iterate(sync=is_sync):
            matmul.get_tensor_c(tile, en_sequential_write=True, sync=is_sync)
            sync(asc.HardEvent.MTE2_MTE3)
            size = next(sizes)
            asc.data_copy_pad(c[done:], tile, asc.DataCopyExtParams(1, size * case.c_dtype.itemsize))
            sync(asc.HardEvent.MTE3_MTE2)
            done += size

    workspace = np.zeros(slot * len(expected), case.c_dtype.numpy)
    c = case.run(body, ONE_VECTOR, Output(case.c_dtype, case.m * case.n), (GM, GM, UB), extra=[workspace])
    np.testing.assert_array_equal(c, np.concatenate(expected))


@pytest.mark.parametrize("seed", range(500, 524))
def test_cores_that_follow_the_host_s_tiling_make_the_whole_product(seed):
    rng = random.Random(seed)
    m, n, k = (rng.randint(1, 400) for _ in "mnk")
    kernel_type, splits_k = rng.choice([CUBE, TWO_VECTORS]), rng.random() < 0.3
    a, b = whole_numbers((m, k), seed=seed), whole_numbers((k, n), seed=seed + 1)
    tiler, t = host.MultiCoreMatmulTiling(find_soc("910B1")), asc.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, dtypes.float16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, dtypes.float16)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, dtypes.float32)
    tiler.set_shape(m, n, k)
    tiler.set_dim(rng.choice([1, 2, 6, 24]))
    tiler.enable_multi_core_split_k(splits_k)
    assert tiler.get_tiling(t) == 0

    def kernel(a, b, c):
        matmul, core = kit.registered(cut=t), asc.get_block_idx()
        a, b, c = map(global_tensor, (a, b, c))
        down, across = ceil(m / t.single_core_m), ceil(n / t.single_core_n)
        row, column = core % down * t.single_core_m, core // down % across * t.single_core_n
        depth = core // (down * across) * t.single_core_k
        if core < t.used_core_num:
            matmul.set_tail(
                *map(min, (t.single_core_m, t.single_core_n, t.single_core_k), (m - row, n - column, k - depth))
            )
            matmul.set_tensor_a(a[row * k + depth :])
            matmul.set_tensor_b(b[depth * n + column :])
            matmul.iterate_all(c[row * n + column :], en_atomic=1)
            matmul.end()

    blocks = t.used_core_num if kernel_type is CUBE else ceil(t.used_core_num / 2)
    c = whole_numbers((m, n), np.float32)
    expected = c + a.astype(np.float32) @ b.astype(np.float32)
    assert asc.jit(kernel_type=kernel_type)(kernel)[blocks](a, b, c).findings == []
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("seed", range(600, 624))
def test_a_batch(seed):
    rng = random.Random(seed)
    m, n, k = (rng.randint(1, 50) for _ in "mnk")
    count, kernel_type = rng.randint(1, 4), rng.choice([CUBE, ONE_VECTOR])
    layout = rng.choice([asc.LayoutMode.NORMAL, asc.LayoutMode.BSNGD, asc.LayoutMode.SBNGD, asc.LayoutMode.BNGS1S2])
    count_b = rng.choice([1, count]) if layout is asc.LayoutMode.NORMAL else count
    a, b = whole_numbers((count, m, k), seed=seed), whole_numbers((count_b, n, k), seed=seed + 1)
    t = kit.tiling(m, n, k, batch_num=count)
    for name, rows, columns, matrices in (("a", m, k, count), ("b", n, k, count_b), ("c", m, n, count)):
        row_axis, column_axis = ("s1", "s2") if name == "c" else "sd"
        axes = {"b": 1, "n": matrices, "g": 1, row_axis: rows, column_axis: columns}
        vars(t).update({f"{name}_layout_info_{axis}": length for axis, length in axes.items()})
    is_interleaved = layout in (asc.LayoutMode.BSNGD, asc.LayoutMode.SBNGD)

    def stored(matrices):
        return (matrices.transpose(1, 0, 2) if is_interleaved else matrices).ravel()

    def kernel(a, b, c):
        types = kit.HALVES._replace(layout=layout), kit.HALVES._replace(layout=layout, is_trans=True)
        matmul = kit.registered(*types, kit.FLOATS._replace(layout=layout), cut=t)
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b, True)
        matmul.iterate_batch(c, count, count_b)

    outcome = launch(kernel, stored(a), stored(b), Output(asc.float32, count * m * n), kernel_type=kernel_type)
    assert outcome.findings == []
    expected = a.astype(np.float32) @ b.astype(np.float32).transpose(0, 2, 1)
    np.testing.assert_array_equal(outcome.outputs[0], stored(expected))


def test_a_partial_sum_adds_to_the_tile_in_l0c():
    def kernel(a, b, c):
        config = asc.MatmulConfig(do_norm=True, en_unit_flag=False)
        matmul = kit.registered(config=config, cut=kit.tiling(base=(32, 32, 16)))
        for left, right in ((a, b), (b, a)):
            matmul.set_tensor_a(left)
            matmul.set_tensor_b(right)
            matmul.iterate(en_partial_sum=left is b)
        matmul.get_tensor_c(c)
        matmul.end()

    outcome = kit.on_a_and_b(kernel, CUBE)
    assert outcome.findings == []
    np.testing.assert_array_equal(outcome.outputs[0].reshape(32, 32), kit.PRODUCT + kit.B.astype(np.float32) @ kit.A)


@pytest.mark.parametrize("shared", ["a", "b", "ab"])
def test_two_vector_cores_share_an_operand(shared):
    def kernel(a, b, c):
        types = (kit.HALVES._replace(ib_share=name in shared) for name in "ab")
        matmul = kit.registered(*types, config=asc.MatmulConfig(do_ib_share_norm=True))
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        matmul.iterate_all(c[0 if shared == "ab" else asc.get_sub_block_idx() * kit.PRODUCT.size :])
        matmul.end()

    copies = 1 if shared == "ab" else 2
    outcome = kit.on_a_and_b(kernel, TWO_VECTORS, Output(asc.float32, copies * kit.PRODUCT.size))
    assert outcome.findings == []
    np.testing.assert_array_equal(outcome.outputs[0], np.tile(kit.PRODUCT.ravel(), copies))


def test_under_dual_master_the_cube_core_runs_the_kernel_too():
    def kernel(a, b, c):
        matmul = kit.registered(config=asc.MatmulConfig(do_norm=True, enable_mix_dual_master=True))
        cores.append(asc.get_sub_block_num())
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        matmul.iterate_all(c)

    cores = []
    outcome = kit.on_a_and_b(kernel, TWO_VECTORS)
    assert (outcome.findings, len(cores)) == ([], 3)
    np.testing.assert_array_equal(outcome.outputs[0], kit.PRODUCT.ravel())
