"""WelfordUpdate and WelfordFinalize: a mean and a variance from one pass over the data.

What WelfordUpdate calls a variance is a sum of squared deviations. WelfordFinalize writes a block for each result: the
value, and seven zeros. In Python its fifth tensor is `counts`; without them, pass `temp_buffer` by keyword.
"""

from typing import Annotated

import numpy as np

from ascendrun.device.declare.c_types import U32, LocalT, LocalU, Params, local
from ascendrun.device.declare.table import BFLOAT, FLOATS, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.conduct import NONE, Conduct
from ascendrun.device.library.forms.rows import (
    BLOCK_LANES,
    FLOAT_LANES,
    Result,
    lane_sum,
    matrix,
    require_whole_blocks,
    rows_step,
)
from ascendrun.device.library.forms.scratch import Use
from ascendrun.device.library.norms.normalize import Floats
from ascendrun.device.library.norms.passes import FROM_FIRST_SOURCE
from ascendrun.device.library.norms.queries import welford_slots
from ascendrun.device.memory.spaces import COMPARE_MASK
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, float32
from ascendrun.report.faults import dubious, illegal, require_range

_Counts = Annotated[LocalTensor | None, local("int32_t")]


class WelfordUpdateConfig(Params):
    is_inplace: bool = False


class WelfordUpdateParam(Params):
    rn_length: U32 = 0
    ab_length: U32 = 0
    ab_compute_length: U32 = 0
    n_rec: float = 0.0


class WelfordFinalizePara(Params):
    rn_length: U32 = 0
    ab_length: U32 = 0
    head_count: U32 = 0
    head_count_length: U32 = 0
    tail_count: U32 = 0
    tail_count_length: U32 = 0
    ab_rec: float = 0.0
    r_rec: float = 0.0


WFUPDATE_DEFAULT_CFG = WelfordUpdateConfig()


@library_call(
    "WelfordUpdate",
    template=(
        "typename T, typename U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG"
    ),
)
def welford_update(
    core: CoreView,
    mean: LocalU,
    variance: LocalU,
    in_mean: LocalU,
    in_variance: LocalU,
    src: LocalT,
    temp_buffer: TempBuffer,
    para: WelfordUpdateParam,
    is_reuse_source: bool = False,
    config: WelfordUpdateConfig = WFUPDATE_DEFAULT_CFG,
) -> Step:
    name, count = "WelfordUpdate", para.ab_compute_length
    require_type(core, name, src.dtype, on(FLOATS, BFLOAT))
    if mean.dtype is not float32:
        raise illegal(f"{name} keeps means and variances as float32, not {mean.dtype}")
    require_whole_blocks(name, para.ab_length, src.dtype)
    require_range("ab_compute_length", count, 1, para.ab_length)
    if para.rn_length != 1:
        core.violate(dubious(f"rn_length is {para.rn_length}, but {name} takes one row"))
    tensors = {"src": src, "in_mean": in_mean, "in_variance": in_variance}
    sources = {role: matrix(role, tensor, 1, count) for role, tensor in tensors.items()}
    reuses = is_reuse_source and src.dtype is float32  # it then reads in_mean again
    spare = "" if reuses else "in_mean"
    results = {
        "mean": Result(matrix("mean", mean, 1, count), "src in_mean", works_on=spare),
        "variance": Result(matrix("variance", variance, 1, count), " ".join(sources), works_on=" ".join(sources)),
    }
    rest = para.ab_length - count if config.is_inplace else 0
    copies = [
        Effect(to.span(rest, offset=4 * count, align=4), [source.span(rest, offset=4 * count, align=4)])
        for to, source in ((mean, in_mean), (variance, in_variance))
    ]

    def formula(src: Array, in_mean: Array, in_variance: Array) -> dict[str, Array]:
        deviation = src - in_mean
        mean = deviation * np.float32(para.n_rec) + in_mean
        return {"mean": mean, "variance": deviation * (src - mean) + in_variance}

    return rows_step(
        core,
        name,
        Conduct(first=NONE),
        formula,
        sources,
        results,
        *copies,
        temp_buffer=temp_buffer,
        use=Use(4 * count, REPEAT_BYTES, welford_slots(src.dtype.itemsize, is_reuse_source)),
        spoiled=[sources["src"]] if reuses else [],
    )


def _weights(core: CoreView, para: WelfordFinalizePara) -> Array | None:
    """How many values each mean stands for, unless that is `rn_length` for all."""
    if para.head_count_length + para.tail_count_length != para.ab_length:
        lengths = f"{para.head_count_length} and {para.tail_count_length}"
        core.violate(dubious(f"the head and the tail have {lengths} elements, which do not make {para.ab_length}"))
    if para.tail_count_length and not para.tail_count and core.soc.arch is A2:
        core.violate(dubious(f"a tail of {para.tail_count_length} elements with a count of 0 is taken for no tail"))
    elif para.tail_count_length:
        is_head = np.arange(para.ab_length) < para.head_count_length
        return np.where(is_head, np.float32(para.head_count), np.float32(para.tail_count))
    return None


@library_call("WelfordFinalize", optional=("temp_buffer", "counts"), template="bool isReuseSource = false")
def welford_finalize(
    core: CoreView,
    mean: Floats,
    variance: Floats,
    in_mean: Floats,
    in_variance: Floats,
    counts: _Counts,
    temp_buffer: TempBuffer,
    para: WelfordFinalizePara,
    is_reuse_source: bool = False,
) -> Step:
    name, length = "WelfordFinalize", para.ab_length
    if not length:
        raise illegal(f"ab_length is 0, so {name} has no means")
    require_whole_blocks(name, length, float32)
    tensors = {"counts": counts, "in_mean": in_mean, "in_variance": in_variance}
    sources = {role: matrix(role, tensor, 1, length) for role, tensor in tensors.items() if tensor is not None}
    results = {
        role: Result(matrix(role, tensor, 1, BLOCK_LANES), of_rows=feeding, works_on=" ".join(sources))
        for role, tensor, feeding in (("mean", mean, "counts in_mean"), ("variance", variance, " ".join(sources)))
    }
    use = Use(4 * length, REPEAT_BYTES, 2, head=2 * REPEAT_BYTES)
    available = (core.stack_buffer(use.needed) if temp_buffer is None else temp_buffer).get_length()
    per_pass, share = max(use.slot_bytes(available) // 4, FLOAT_LANES), np.float32(para.r_rec)
    listed = _weights(core, para) if counts is None else None

    def total(values: Array) -> Array:
        return tree_sum(np.hstack([lane_sum(values[:, at : at + per_pass]) for at in range(0, length, per_pass)]))

    def formula(in_mean: Array, in_variance: Array, counts: Array | None = listed) -> dict[str, Array]:
        mean = total(in_mean * np.float32(para.ab_rec) if counts is None else in_mean * counts * share)
        squares = np.square(in_mean - mean) * (np.float32(para.rn_length) if counts is None else counts)
        worked = {"mean": mean, "variance": total((squares + in_variance) * share)}
        return {role: np.pad(value, (0, BLOCK_LANES - 1)) for role, value in worked.items()}

    conduct = FROM_FIRST_SOURCE._replace(registers=(COMPARE_MASK,))
    return rows_step(core, name, conduct, formula, sources, results, temp_buffer=temp_buffer, use=use)
