"""How a tiling divides the object's share of L1 and L0C."""

from typing import NamedTuple

from ascendrun.device.isa.cube.move_out import WORD_BYTES
from ascendrun.device.matmul.config import BuiltInPolicy, CubeFormat, MatmulType
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.soc import BLOCK_BYTES, Soc

INDICES_PER_BYTE = 8  # values of a sparse B's K


class Share(NamedTuple):
    """One operand's slots."""

    slots: int = 0
    size: int = 0
    depth: int = 0  # how much of K one load brings

    @property
    def total(self) -> int:
        return self.slots * self.size


class Layout(NamedTuple):
    a: Share
    b: Share
    indices: Share
    bias: Share
    quant: Share
    sums: Share

    @property
    def l1_bytes(self) -> int:
        return sum(share.total for share in self[:-1])


def layout_of(spec: Spec, tiling: TCubeTiling, soc: Soc) -> Layout:
    """Any tiling has one, since the vendor's Init takes any. It is judged when a product starts."""
    t, config = tiling, spec.config
    depth_a, depth_b = _batch_depths(spec, t, soc) if spec.is_batched else (t.depth_a1, t.depth_b1)
    lines_a = 1 if spec.a.format is CubeFormat.VECTOR else t.base_m
    a = _share(spec, t, spec.a, lines_a, depth_a, t.step_m, t.step_k_a)
    b = _share(spec, t, spec.b, t.base_n, depth_b, t.step_n, t.step_k_b)
    indices = b._replace(size=_blocks(b.size // 4)) if spec.b.is_sparse else Share()
    has_bias = t.is_bias and config.enable_set_bias and spec.bias.memory != "L1"
    bias = Share(int(bool(has_bias)), _blocks(t.base_n * spec.bias.dtype.itemsize))
    quant = Share(int(spec.is_quantized), _blocks(t.base_n * WORD_BYTES))
    tiles = 0 if spec.c.memory == "L0C" else 2 if t.db_l0c == 2 and not config.en_unit_flag else 1
    return Layout(a, b, indices, bias, quant, Share(tiles, _blocks(t.base_m * t.base_n * 4)))


def _blocks(size: int) -> int:
    return round_up(max(size, 0), BLOCK_BYTES)


def _share(spec: Spec, t: TCubeTiling, operand: MatmulType, lines: int, depth: int, bands: int, step_k: int) -> Share:
    """`depth` counts base blocks, and `bands` is how many rows of tiles are worked on together."""
    if operand.memory == "L1" or min(depth, t.base_k) < 1:
        return Share()
    along_k, bands = max(ceil_div(t.single_core_k, t.base_k), 1), max(bands, 1)
    is_mdl = spec.config.do_multi_data_load or spec.config.do_special_mdl
    if is_mdl and not spec.is_batched and spec.policy is not BuiltInPolicy.N_BUFFER_33:
        blocks = min(max(step_k, 1), depth)
    else:  # the vendor's code loads block by block; one step stands for all the loads that can be under way
        blocks = along_k if depth >= along_k * bands else max(depth // 2, 1)
    size = lines * blocks * t.base_k * operand.dtype.bits // (16 if operand.is_sparse else 8)
    return Share(depth // blocks, _blocks(size), blocks * t.base_k)


def _batch_depths(spec: Spec, t: TCubeTiling, soc: Soc) -> tuple[int, int]:
    """A batch takes whole matrices, whatever the tiling's depths. Here two of them at most pass through L1 at once."""
    sizes = [max(lines * t.base_k * spec.a.dtype.bits // 8, 1) for lines in (t.base_m, t.base_n)]
    most = 2 * ceil_div(t.single_core_k, max(t.base_k, 1))
    room = min(t.share_l1_size or soc.arch.tiling_l1_bytes, soc.arch.tiling_l1_bytes) - 12 * t.base_n
    depth = max(min(most, room // sum(sizes)), 1)
    return depth, depth
