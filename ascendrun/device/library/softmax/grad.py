"""SoftmaxGrad and SoftmaxGradFront: the gradient through a softmax, or only each row's sum of grad * src."""

from ascendrun.device.declare.c_types import LocalT
from ascendrun.device.declare.table import FLOATS, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import TempBuffer, library_call
from ascendrun.device.library.forms.conduct import Conduct
from ascendrun.device.library.forms.rows import Result
from ascendrun.device.library.softmax.layout import (
    NO_SHAPE,
    NotedOriginal,
    NotedShape,
    Rows,
    SoftMaxShapeInfo,
    is_for,
    lanes_of,
    own_tiling,
    shape_of,
)
from ascendrun.device.library.softmax.tiling import SoftMaxTiling, grad_floats
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array, float32


def _grad_step(
    core: CoreView,
    name: str,
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    temp_buffer: LocalTensor | None,
    tiling: SoftMaxTiling,
    shape: SoftMaxShapeInfo,
    is_front: bool,
    is_basic_block: bool,
    is_nz: bool,
) -> Step:
    k, lanes, is_single = shape.src_k, lanes_of(src.dtype), src.dtype is float32
    if not is_for(tiling, shape):
        floats = grad_floats(k, src.dtype.itemsize, is_front and not is_nz)
        tiling = own_tiling(core, name, temp_buffer, shape, shape.src_m, lanes, floats, is_basic_block)
    rows = Rows.of(core, name, src, tiling, shape.ori_src_k, is_basic_block, is_nz, takes_tail=True)
    rows.check_groups(core)
    sources = {"grad": rows.data("grad", grad), "src": rows.data("src", src)}
    promised, tolerated = ("src", "grad") if name == "SoftmaxGrad" else ("", "grad src")
    region, elements = (rows.statistic(core, "dst", dst), "") if is_front else (rows.data("dst", dst), "grad src")
    results = {"dst": Result(region, elements, "grad src", promised_on=promised, works_on=tolerated)}

    def formula(grad: Array, src: Array) -> dict[str, Array]:
        total = rows.total(grad * src)
        return {"dst": total if is_front else (grad - total) * src}

    per_row = k + (1 if is_front else 2) * lanes if is_single else 3 * k + 2 * lanes
    conduct = Conduct(ends_with_barrier=is_front and is_single and not (is_basic_block or is_nz))
    return rows.step(core, conduct, formula, sources, results, temp_buffer, per_row * tiling.split_m)


@library_call(
    "SoftmaxGrad", template="typename T, bool isReuseSource = false, bool isDataFormatNZ = false", types=on(FLOATS)
)
def softmax_grad(
    core: CoreView,
    dst: LocalT,
    grad: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    is_front: bool = False,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_reuse_source: bool = False,
    is_data_format_nz: bool = False,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    name, shape = "SoftmaxGrad", shape_of("SoftmaxGrad", info, src_shape, src_original_shape)
    return _grad_step(core, name, dst, grad, src, temp_buffer, tiling, shape, is_front, False, is_data_format_nz)


@library_call(
    "SoftmaxGradFront", template="typename T, bool isBasicBlock = false, bool isDataFormatNZ = false", types=on(FLOATS)
)
def softmax_grad_front(
    core: CoreView,
    dst: LocalT,
    grad: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_SHAPE,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    src_shape: NotedShape = (),
    src_original_shape: NotedOriginal = (),
) -> Step:
    name, shape = "SoftmaxGradFront", shape_of("SoftmaxGradFront", info, src_shape, src_original_shape)
    return _grad_step(core, name, dst, grad, src, temp_buffer, tiling, shape, True, is_basic_block, is_data_format_nz)
