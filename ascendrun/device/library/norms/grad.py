"""LayerNormGrad and LayerNormGradBeta: the gradients of LayerNorm for its source, and for gamma and beta.

LayerNormGrad adds the padding of a row too, so that has to be zeros. LayerNormGradBeta adds the rows in sequence.
"""

import numpy as np

from ascendrun.device.declare.c_types import LocalT, Params, ScalarT
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import DataFormat
from ascendrun.device.isa.vector.reduce.tree import tree_sum
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.conduct import SCRATCH, SRC0, SRC1, Conduct
from ascendrun.device.library.forms.rows import Result, matrix, rows_step
from ascendrun.device.library.norms.passes import FROM_FIRST_SOURCE, as_float, laid_out, reciprocal_root, require_rows
from ascendrun.device.library.norms.queries import grad_slots
from ascendrun.device.library.norms.tilings import LayerNormGradBetaTiling, LayerNormGradTiling
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, float32
from ascendrun.report.faults import illegal

_FROM_TWO_SOURCES = Conduct(first=SRC0 | SRC1 | SCRATCH)


class LayerNormGradShapeInfo(Params):
    data_format: DataFormat = DataFormat.ND


_ND = LayerNormGradShapeInfo()


def _total(values: Array) -> Array:
    return tree_sum(values)[:, None]


@library_call("LayerNormGrad", types=on(FLOATS))
def layer_norm_grad(
    core: CoreView,
    pd_x: LocalT,
    res_for_gamma: LocalT,
    dy: LocalT,
    src: LocalT,
    variance: LocalT,
    mean: LocalT,
    gamma: LocalT,
    temp_buffer: TempBuffer,
    epsilon: ScalarT,
    tiling: LayerNormGradTiling,
    info: LayerNormGradShapeInfo = _ND,
    is_reuse_source: bool = False,
) -> Step:
    name, rows, length = "LayerNormGrad", tiling.loop_num * tiling.noh_cal_size + tiling.noh_tail_size, tiling.h_length
    if info.data_format is not DataFormat.ND:
        raise illegal(f"{name} takes the format ND only, not {info.data_format.name}")
    require_rows(name, rows, length, tiling.original_h_length, src.dtype)
    sources = {"dy": matrix("dy", dy, rows, length), "gamma": matrix("gamma", gamma, 1, length)}
    sources |= {"src": matrix("src", src, rows, length), "mean": matrix("mean", mean, rows, 1)}
    sources["variance"] = matrix("variance", variance, rows, 1)
    reuses = is_reuse_source and src.dtype is float32
    spare = "" if reuses else "dy src"
    results = {
        "res_for_gamma": Result(
            matrix("res_for_gamma", res_for_gamma, rows, length), "src mean variance", promised_on=spare
        ),
        "pd_x": Result(matrix("pd_x", pd_x, rows, length), of_rows=" ".join(sources), promised_on=spare),
    }
    share, twice = np.array([tiling.last_dim_value_back, tiling.last_dim_value_back_mul_two], np.uint32).view(
        np.float32
    )
    offset = as_float(src.dtype, epsilon)

    def formula(dy: Array, gamma: Array, src: Array, mean: Array, variance: Array) -> dict[str, Array]:
        scaled, centred, spread = dy * gamma, src - mean, variance + offset
        rstd = reciprocal_root(spread)
        pd_variance = _total(scaled * (centred * reciprocal_root(spread * spread * spread)) * np.float32(-0.5))
        pd_mean = _total(-(scaled * rstd)) + pd_variance * (_total(centred * np.float32(-2)) * share)
        return {
            "res_for_gamma": centred * rstd,
            "pd_x": pd_variance * twice * centred + pd_mean * share + scaled * rstd,
        }

    size = min(tiling.noh_cal_size, rows) * length
    areas = [(getattr(tiling, f"{slot}_pos"), size) for slot in grad_slots(src.dtype.itemsize, is_reuse_source)]
    spoiled = [sources["dy"], sources["src"]] if reuses else []
    use = laid_out(core, name, areas)
    return rows_step(
        core, name, _FROM_TWO_SOURCES, formula, sources, results, temp_buffer=temp_buffer, use=use, spoiled=spoiled
    )


@library_call("LayerNormGradBeta", types=on(FLOATS))
def layer_norm_grad_beta(
    core: CoreView,
    pd_gamma: LocalT,
    pd_beta: LocalT,
    res_for_gamma: LocalT,
    dy: LocalT,
    temp_buffer: TempBuffer,
    tiling: LayerNormGradBetaTiling,
    is_reuse_source: bool = False,
) -> Step:
    name, per_pass = "LayerNormGradBeta", tiling.bs_cur_length
    rows, pitch, length = tiling.loop_round * per_pass + tiling.bs_tail_size, tiling.h_length, tiling.original_h_length
    require_rows(name, rows, pitch, length, dy.dtype)
    tensors = {"dy": dy, "res_for_gamma": res_for_gamma}
    sources = {role: matrix(role, tensor, rows, length, pitch) for role, tensor in tensors.items()}
    is_single, size = dy.dtype is float32, per_pass * pitch
    reuses = is_reuse_source and is_single  # every pass then keeps its products in the first rows of res_for_gamma
    products = "" if reuses and rows > per_pass else "res_for_gamma"
    spare = products if is_single else f"{products} dy"
    results = {
        "pd_beta": Result(matrix("pd_beta", pd_beta, 1, length), of_columns="dy", promised_on=f"{products} dy"),
        "pd_gamma": Result(matrix("pd_gamma", pd_gamma, 1, length), of_columns="dy res_for_gamma", promised_on=spare),
    }
    areas = [] if reuses else [(tiling.res_for_gamma_tmp_tensor_pos, size)]
    if not is_single:
        areas += [(tiling.gamma_temp_tensor_pos, length), (tiling.beta_temp_tensor_pos, length)]
        areas.append((tiling.input_dy_tmp_tensor_pos, size))

    def formula(dy: Array, res_for_gamma: Array) -> dict[str, Array]:
        return {"pd_beta": dy.cumsum(axis=0)[-1:], "pd_gamma": (dy * res_for_gamma).cumsum(axis=0)[-1:]}

    return rows_step(
        core,
        name,
        _FROM_TWO_SOURCES if is_single else FROM_FIRST_SOURCE,
        formula,
        sources,
        results,
        temp_buffer=temp_buffer,
        use=laid_out(core, name, areas),
        spoiled=[matrix("res_for_gamma", res_for_gamma, per_pass, pitch)] if reuses else [],
    )
