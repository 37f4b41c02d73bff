"""Every part of a signature at once.

ys[t] = xs[t] * factors[t] + bias[0], for the first `count[0]` elements of each; acc += 1; and `totals` counts things.
"""

import struct
from pathlib import Path

import numpy as np

from ascendrun import CppKernel
from ascendrun import lang as asc
from ascendrun.ops import Attribute, Input, Kernel, Launch, Operator, Output, Sweep

F32, I32, I64 = asc.float32, asc.int32, asc.int64


def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


@asc.jit
def blend(xs, count, acc, bias, ys, totals, acc_again, tiling, *, tiling_key):
    most, *factors = struct.unpack("<I4f", tiling)
    sources, targets, description = asc.ListTensorDesc(xs), asc.ListTensorDesc(ys), asc.TensorDesc(xs.dtype)
    offset = 0 if bias is None else float(tensor(bias).get_value(0))
    for number in range(sources.get_size()):
        sources.get_desc(description, number)
        x, y = tensor(description.get_data_ptr()), tensor(targets.get_data_ptr(number, ys.dtype))
        for at in range(min(most, description.get_shape(0))):
            y.set_value(at, float(x.get_value(at)) * factors[number % 4] + offset)
    tensor(acc_again).set_value(0, tensor(acc).get_value(0) + 1)
    for at, value in enumerate([sources.get_size(), tiling_key]):
        tensor(totals).set_value(at, value)


def factors(case):
    return [*case.attrs.factors, 1, 1, 1, 1][:4]


def tiling(case):
    data = struct.pack("<I4f", case.values["count"][0], *factors(case))
    return Launch(1, data, tiling_key=case.attrs.blocks + (case.inputs[3] is not None))


def golden(case, xs, count, acc, bias):
    ys = [
        x[: count[0]].astype(float) * factors(case)[at % 4] + (0 if bias is None else bias[0])
        for at, x in enumerate(xs)
    ]
    acc += 1
    return ys, np.array([len(xs), case.attrs.blocks + (bias is not None)]), acc


def one(shape, attrs):
    return (1,)


OPERATOR = Operator(
    "blend",
    [
        Input("xs", is_list=True),
        Input("count", dtype=I32, shape=one, generate=lambda rng, _: rng.integers(3, 9, 1), value_dependent=True),
        Input("acc", dtype=I32, shape=one),
        Input("bias", dtype=[F32, I32, F32], shape=one, optional=True),
    ],
    [
        Kernel(blend, tiling, "python"),
        Kernel(CppKernel(Path(__file__).with_name("kernel.cpp"), "blend"), tiling, "cpp"),
    ],
    golden,
    dtypes=[F32, F32, asc.float16],
    attributes=[Attribute("factors", [2.0], samples=[[-1, 0.5, 3]]), Attribute("blocks", 0, minimum=0)],
    sweep=Sweep(rank=1, tile=8, max_size=40, socs=["910B1"]),
    outputs=[
        Output("ys", F32, lambda case: [(min(x.size, case.values["count"][0]),) for x in case.inputs[0]], is_list=True),
        Output("totals", [I32, I32, I64], lambda case: (2,)),
        Output("acc"),
    ],
)
