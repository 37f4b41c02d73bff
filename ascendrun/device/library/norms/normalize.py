"""Normalize, and the LayerNorm that gives the reciprocal of the standard deviation.

Both leave the padding of their result undefined. This LayerNorm multiplies the padding of its source by zero, where it
lies, and adds it to the row: so it has to be finite.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from ascendrun.device.declare.c_types import I32, U32, LocalT, Params, idle, local
from ascendrun.device.declare.table import BFLOAT, FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.conduct import SRC0, Conduct
from ascendrun.device.library.forms.rows import Result, lane_sum, matrix, require_whole_blocks, rows_step
from ascendrun.device.library.forms.scratch import Use
from ascendrun.device.library.norms.passes import FROM_FIRST_SOURCE, reciprocal_root, require_rows
from ascendrun.device.library.norms.tilings import LayerNormSeparateTiling
from ascendrun.device.library.reduce.axis import ReducePattern
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, float32
from ascendrun.errors import Unsupported
from ascendrun.report.faults import dubious, ignored, illegal

Floats = Annotated[LocalTensor, local("float")]
_IdleU = Annotated[LocalTensor, idle(local("U"))]
_TEMPLATE = "typename U, typename T, bool isReuseSource = false, const {}& config = {}"


class LayerNormConfig(Params):
    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False
    is_output_rstd: bool = True


class NormalizeConfig(Params):
    reduce_pattern: ReducePattern = ReducePattern.AR
    a_length: I32 = -1
    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False


class LayerNormPara(Params):
    a_length: U32 = 0
    r_length: U32 = 0
    r_length_with_padding: U32 = 0


class NormalizePara(Params):
    a_length: U32 = 0
    r_length: U32 = 0
    r_length_with_padding: U32 = 0


LNCFG_NORM, NLCFG_NORM = LayerNormConfig(), NormalizeConfig()
NLCFG_NOBETA, NLCFG_NOGAMMA = NormalizeConfig(is_no_beta=True), NormalizeConfig(is_no_gamma=True)
NLCFG_NOOPT = NormalizeConfig(is_no_beta=True, is_no_gamma=True)
_Para = LayerNormPara | NormalizePara
_Config = LayerNormConfig | NormalizeConfig


def _factors(
    core: CoreView, name: str, src: LocalTensor, gamma: LocalTensor, beta: LocalTensor, para: _Para, config: _Config
) -> dict[str, Region]:
    """Gamma and beta, if the config has them, once all that the two calls share is checked."""
    if config.is_only_output and core.soc.arch is A2:
        raise illegal(f"{name} always gives its statistics on {core.soc.name}", "set isOnlyOutput to false")
    if config.is_only_output:
        raise Unsupported(f"{name} with isOnlyOutput is not simulated")
    if gamma.dtype not in (src.dtype, float32):
        raise illegal(f"{name} takes gamma and beta as {src.dtype} or float32 for this source, not as {gamma.dtype}")
    if not (para.a_length and 0 < para.r_length <= para.r_length_with_padding):
        shape = f"{para.a_length} rows of {para.r_length} elements, padded to {para.r_length_with_padding}"
        raise illegal(f"{name} cannot work on {shape}")
    require_whole_blocks(name, para.r_length_with_padding, src.dtype)
    wanted = (("gamma", gamma, config.is_no_gamma), ("beta", beta, config.is_no_beta))
    return {role: matrix(role, tensor, 1, para.r_length) for role, tensor, is_absent in wanted if not is_absent}


def _columns(role: str, tensor: LocalTensor, para: _Para) -> tuple[Region, Region]:
    """The original columns, and the padding."""
    rows, length, pitch, size = para.a_length, para.r_length, para.r_length_with_padding, tensor.dtype.itemsize
    original = matrix(role, tensor, rows, length, pitch)
    return original, tensor.strided((rows, pitch - length), (pitch * size, size), offset=length * size, align=size)


def _normalized(centred: Array, rstd: Array, gamma: Array | None = None, beta: Array | None = None) -> Array:
    scaled = centred * rstd if gamma is None else centred * rstd * gamma
    return np.asarray(scaled if beta is None else scaled + beta)


def _use(core: CoreView, temp_buffer: LocalTensor | None, para: _Para, gamma: LocalTensor, head: int = 0) -> Use:
    """After `head` floats it takes two rows for each row of a pass, and two more to widen gamma and beta."""
    pair, widened = 8 * para.r_length_with_padding, gamma.dtype is not float32
    least = 4 * head + max(pair * (1 + widened), 4 * para.a_length)
    available = (core.stack_buffer(least) if temp_buffer is None else temp_buffer).get_length()
    pairs = min((available - 4 * head) // pair, para.a_length + widened)
    return Use(max(4 * head + pairs * pair, least), least)


@library_call("Normalize", template=_TEMPLATE.format("NormalizeConfig", "NLCFG_NORM"), types=on(FLOATS, BFLOAT))
def normalize(
    core: CoreView,
    dst: LocalT,
    rstd: Floats,
    mean: Floats,
    variance: Floats,
    src: LocalT,
    gamma: _IdleU,
    beta: _IdleU,
    temp_buffer: TempBuffer,
    epsilon: float,
    para: NormalizePara,
    is_reuse_source: bool = False,
    config: NormalizeConfig = NLCFG_NORM,
) -> Step:
    factors, rows = _factors(core, "Normalize", src, gamma, beta, para, config), para.a_length
    if config.reduce_pattern is not ReducePattern.AR:
        core.violate(ignored(f"the pattern {config.reduce_pattern.name}", "Normalize works along rows"))
    if config.a_length not in (-1, rows):
        core.violate(dubious(f"the config of Normalize has {config.a_length} rows, and it takes its para's {rows}"))
    sources = {"variance": matrix("variance", variance, rows, 1), "mean": matrix("mean", mean, rows, 1)}
    sources |= {"src": _columns("src", src, para)[0], **factors}
    out, padding = _columns("dst", dst, para)
    results = {
        "rstd": Result(matrix("rstd", rstd, rows, 1), "variance", works_on="variance"),
        "dst": Result(out, "variance mean src gamma beta", works_on="src variance"),
    }

    def formula(src: Array, mean: Array, variance: Array, **factors: Array) -> dict[str, Array]:
        rstd = reciprocal_root(variance + np.float32(epsilon))
        return {"rstd": rstd, "dst": _normalized(src - mean, rstd, **factors)}

    conduct, use = Conduct(first=SRC0), _use(core, temp_buffer, para, gamma)
    return rows_step(
        core, "Normalize", conduct, formula, sources, results, temp_buffer=temp_buffer, use=use, spoiled=[padding]
    )


def _tiled_rows(tiling: LayerNormSeparateTiling, para: LayerNormPara, src: LocalTensor) -> int:
    """It takes the means of the tiling's rows, and normalises the para's."""
    rows = tiling.loop_round * tiling.mean_var_round_size + tiling.mean_var_tail_size
    pitch = tiling.input_round_size // max(tiling.mean_var_round_size, 1)
    require_rows("LayerNorm", rows, pitch, tiling.r_length, src.dtype)
    if rows < para.a_length or (tiling.r_length, pitch) != (para.r_length, para.r_length_with_padding):
        message = f"LayerNorm has a tiling for {rows} rows of {tiling.r_length} elements, padded to {pitch},"
        raise illegal(f"{message} and a para for {para.a_length} of {para.r_length}, to {para.r_length_with_padding}")
    return rows


def _with_statistics(length: int, share: np.float32, epsilon: np.float32) -> Callable[..., dict[str, Array]]:
    def formula(src: Array, **factors: Array) -> dict[str, Array]:
        x = np.hstack((src[:, :length], src[:, length:] * 0))
        mean = lane_sum(x * share)
        x[:, :length] -= mean
        rstd = reciprocal_root(lane_sum(x * x * share) + epsilon)
        return {"mean": mean, "rstd": rstd, "dst": _normalized(x[:, :length], rstd, **factors)}

    return formula


@library_call("LayerNorm", template=_TEMPLATE.format("LayerNormConfig", "LNCFG_NORM"), types=on(FLOATS, BFLOAT))
def layer_norm_with_rstd(
    core: CoreView,
    dst: LocalT,
    mean: Floats,
    rstd: Floats,
    src: LocalT,
    gamma: _IdleU,
    beta: _IdleU,
    epsilon: float,
    temp_buffer: TempBuffer,
    para: LayerNormPara,
    tiling: LayerNormSeparateTiling,
    is_reuse_source: bool = False,
    config: LayerNormConfig = LNCFG_NORM,
) -> Step:
    factors, rows = _factors(core, "LayerNorm", src, gamma, beta, para, config), para.a_length
    if not config.is_output_rstd:
        if core.soc.arch is not A2:
            raise Unsupported("LayerNorm with isOutputRstd = false is not simulated")
        core.violate(ignored("isOutputRstd = false", f"{core.soc.name} gives the reciprocal of the deviation"))
    spare_means = mean.span(_tiled_rows(tiling, para, src) - rows, offset=4 * rows, align=4)
    (out, padding), source_padding = _columns("dst", dst, para), _columns("src", src, para)[1]
    results = {
        role: Result(matrix(role, each, rows, 1), of_rows="src") for role, each in (("mean", mean), ("rstd", rstd))
    }
    results["dst"] = Result(out, "gamma beta", "src", works_on="src")
    means_end = 4 * (tiling.second_tmp_start_pos + tiling.one_tmp_size - para.r_length_with_padding + 1)
    most, least, *_ = _use(core, temp_buffer, para, gamma, tiling.first_tmp_start_pos)
    return rows_step(
        core,
        "LayerNorm",
        FROM_FIRST_SOURCE,
        _with_statistics(para.r_length, np.float32(tiling.r_value_back), np.float32(epsilon)),
        {"src": matrix("src", src, rows, para.r_length_with_padding), **factors},
        results,
        Effect(source_padding, [source_padding], lambda values: values * 0, rereads=True),
        temp_buffer=temp_buffer,
        use=Use(max(most, means_end), max(least, means_end)),
        spoiled=[padding, spare_means],
    )
