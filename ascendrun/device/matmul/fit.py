"""Whether the blocks of a tiling fit the memories of a chip."""

from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.soc import Soc
from ascendrun.dtypes import DType

SUM_BYTES = 4  # of an element in L0C or in the bias table


def misfits(
    tiling: TCubeTiling, soc: Soc, a: DType, b: DType, bias: DType | None, *, in_l1: str = "AB", is_sparse: bool = False
) -> list[str]:
    """A sentence for each memory that the tiling overflows.

    `in_l1` names the operands that get `depthA1` or `depthB1` blocks of L1. Those that the kernel keeps there itself do
    not, nor do those of a batch. A sparse B has half its elements.
    """
    m, n, k = (max(0, base) for base in (tiling.base_m, tiling.base_n, tiling.base_k))  # -1 is left to run time
    a_block, b_block = m * k * a.bits // 8, n * k * b.bits // (16 if is_sparse else 8)
    a_text, b_text = f"baseM {m} x baseK {k} of {a}", f"baseN {n} x baseK {k} of {b}"
    # The library halves L0A and L0B together or not at all.
    halves = 2 if tiling.db_l0a == tiling.db_l0b == 2 else 1
    sums = 2 if tiling.db_l0c == 2 else 1
    has_bias = bias is not None and tiling.is_bias > 0
    parts = {
        "L0A": [(a_text + " x dbL0A 2" * (halves - 1), a_block * halves)],
        "L0B": [(b_text + " x dbL0B 2" * (halves - 1), b_block * halves)],
        "L0C": [(f"baseM {m} x baseN {n} of 4-byte sums" + " x dbL0C 2" * (sums - 1), m * n * SUM_BYTES * sums)],
        "BT": [(f"baseN {n} of bias, at 4 bytes each", n * SUM_BYTES)] * has_bias,
        "L1": [
            *[(f"depthA1 {tiling.depth_a1} x {a_text}", max(0, tiling.depth_a1) * a_block)] * ("A" in in_l1),
            *[(f"depthB1 {tiling.depth_b1} x {b_text}", max(0, tiling.depth_b1) * b_block)] * ("B" in in_l1),
        ],
    }
    sentences = []
    for memory, needs in parts.items():
        needed, room = sum(size for _, size in needs), soc.arch.memory_bytes[memory]
        if needed > room:
            name = "the bias table" if memory == "BT" else memory
            what = " and ".join(text for text, _ in needs)
            sentences.append(f"the tiling needs {needed} bytes of {name}, which has {room}: {what}")
    return sentences
