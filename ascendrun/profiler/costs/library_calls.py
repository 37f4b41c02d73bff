"""What the vendor's source for A2 issues in each library call (asc-devkit, commit 82b89a1).

Each call's source was run on this simulator's basic instructions, on 2,048 elements (8 rows of 256 where it takes
rows) with ample scratch, and its vector instructions were priced by `VECTOR_REPEAT_CYCLES`, without bank conflicts.
ClampMin and ReduceMin mirror their Max.
"""

from collections.abc import Mapping
from typing import NamedTuple

LIBRARY = "library "  # a call's class of work is this and its name


class Issued(NamedTuple):
    instructions: int  # most wait for the one before
    cycles: float  # for each 256 bytes of the longest operand


# For 16-bit and for 32-bit sources.
COUNTED: Mapping[str, tuple[Issued, Issued]] = {
    "Acos": (Issued(63, 101), Issued(58, 61)),
    "Acosh": (Issued(9, 24), Issued(7, 10)),
    "AscendDequant": (Issued(7, 3.1), Issued(7, 3.1)),
    "AscendQuant": (Issued(3, 3), Issued(4, 2.5)),
    "Asin": (Issued(60, 95), Issued(56, 59)),
    "Asinh": (Issued(14, 34), Issued(11, 14)),
    "Atan": (Issued(79, 166), Issued(77, 81)),
    "Atanh": (Issued(8, 20), Issued(6, 8)),
    "Axpy": (Issued(5, 10), Issued(1, 1)),
    "Ceil": (Issued(3, 6), Issued(1, 1)),
    "ClampMax": (Issued(1, 1), Issued(1, 1)),
    "ClampMin": (Issued(1, 1), Issued(1, 1)),
    "Cos": (Issued(36, 72), Issued(34, 34)),
    "Cosh": (Issued(7, 18), Issued(5, 7)),
    "Digamma": (Issued(213, 428.8), Issued(201, 214.4)),
    "Erf": (Issued(26, 54), Issued(24, 25)),
    "Erfc": (Issued(42, 90), Issued(40, 43)),
    "Exp": (Issued(36, 74), Issued(35, 36)),
    "FasterGelu": (Issued(4, 10), Issued(4, 6)),
    "FasterGeluV2": (Issued(13, 16), Issued(13, 14)),
    "Floor": (Issued(3, 6), Issued(1, 1)),
    "Fmod": (Issued(7, 16), Issued(4, 5)),
    "Frac": (Issued(4, 8), Issued(2, 2)),
    "GeGLU": (Issued(11, 26), Issued(8, 10)),
    "Gelu": (Issued(13, 22), Issued(13, 16)),
    "LayerNorm": (Issued(85, 50.9), Issued(79, 23.2)),
    "Lgamma": (Issued(121, 263.8), Issued(224, 203.8)),
    "Log": (Issued(1, 4), Issued(1, 2)),
    "Log10": (Issued(2, 5), Issued(2, 3)),
    "Log2": (Issued(4, 10), Issued(2, 3)),
    "Power": (Issued(48, 76.8), Issued(45, 35.4)),
    "ReGlu": (Issued(5, 10), Issued(2, 2)),
    "ReduceMax": (Issued(3, 4.5), Issued(6, 1.3)),
    "ReduceMin": (Issued(3, 4.5), Issued(6, 1.3)),
    "ReduceSum": (Issued(6, 1.8), Issued(6, 1.8)),
    "RmsNorm": (Issued(37, 28.2), Issued(34, 12)),
    "Round": (Issued(3, 6), Issued(1, 1)),
    "Sigmoid": (Issued(5, 11), Issued(5, 7)),
    "Sign": (Issued(10, 8.1), Issued(10, 8.1)),
    "Silu": (Issued(4, 10), Issued(4, 6)),
    "Sin": (Issued(29, 58), Issued(27, 27)),
    "Sinh": (Issued(8, 20), Issued(6, 8)),
    "SoftMax": (Issued(37, 18.9), Issued(31, 7.2)),
    "SoftmaxFlashV2": (Issued(37, 16), Issued(29, 5.4)),
    "SoftmaxGrad": (Issued(18, 16.4), Issued(14, 5.2)),
    "SoftmaxGradFront": (Issued(15, 8.6), Issued(11, 2.2)),
    "SwiGLU": (Issued(8, 20), Issued(5, 7)),
    "Swish": (Issued(4, 10), Issued(4, 6)),
    "Tan": (Issued(34, 70), Issued(33, 34)),
    "Tanh": (Issued(9, 22), Issued(7, 9)),
    "Trunc": (Issued(3, 6), Issued(1, 1)),
    "Xor": (Issued(4, 4), Issued(4, 4)),
}
_ASSUMED = (Issued(12, 16), Issued(12, 16))


def is_guessed(cost: str) -> bool:
    return cost.startswith(LIBRARY) and cost.removeprefix(LIBRARY) not in COUNTED


def issued_by(cost: str, is_wide: bool) -> Issued:
    return COUNTED.get(cost.removeprefix(LIBRARY), _ASSUMED)[is_wide]
