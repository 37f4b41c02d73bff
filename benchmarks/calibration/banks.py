"""One float Add, repeated on operands at chosen addresses in UB, as `bank_conflict_ub` was measured."""

from ascendrun import lang as asc

_LANES = _REPEATS = 64


@asc.jit
def repeat_add(times: int, src0: int, src1: int, dst: int, block_stride: int = 1, repeat_stride: int = 8) -> None:
    """The strides are those of the first source."""
    left, right, total = (
        asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, _LANES * _REPEATS) for address in (src0, src1, dst)
    )
    strides = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)
    for _ in range(times):
        asc.add(total, left, right, _LANES, _REPEATS, strides)
