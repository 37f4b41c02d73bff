"""A matrix product has no event between any two of its four stages."""

import sys

import numpy as np

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def kernel(a, c):
    staged = asc.LocalTensor(asc.half, asc.TPosition.A1, 0, 256)
    left = asc.LocalTensor(asc.half, asc.TPosition.A2, 0, 256)
    right = asc.LocalTensor(asc.half, asc.TPosition.B2, 0, 256)
    product = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
    fractal = asc.LoadData2DParams(repeat_times=1)

    asc.data_copy(staged, tensor(a), 256)  # here
    if REPAIRED:
        order(asc.HardEvent.MTE2_MTE1)
    asc.load_data(left, staged, fractal)  # here
    asc.load_data(right, staged, fractal)  # here
    if REPAIRED:
        order(asc.HardEvent.MTE1_M)
    asc.mmad(product, left, right, asc.MmadParams(m=16, n=16, k=16))  # here
    if REPAIRED:
        order(asc.HardEvent.M_FIX)
    asc.fixpipe(tensor(c), product, asc.FixpipeParamsV220(16, 16, 16, 16))  # here


report = ascendrun.launch(kernel, np.zeros(256, np.float16), ascendrun.unwritten(zeros(256)), strict=True)
