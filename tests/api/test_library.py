import bdb

import numpy as np
import pytest

import ascendrun
from ascendrun import lang as asc


@asc.jit
def double(x, y, count, then=None):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(queue, 1, 256)
    local = queue.alloc_tensor(x.dtype)
    asc.data_copy(local, x_gm, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.add(local, local, local, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(y_gm, local, count)
    queue.free_tensor(local)
    if then:
        raise then


def test_strided_and_aliased_arrays_change_in_place():
    x, wide = np.arange(16, dtype="f"), np.zeros(32, "f")
    assert double[1](x, wide[::2], 16).findings == []
    assert wide.tolist() == [0 if i % 2 else i for i in range(32)]
    ascendrun.launch(double, x, x, 16, soc="950")
    assert x.tolist() == list(range(0, 32, 2))


def test_an_unwritten_tail_raises_with_the_report():
    y = np.zeros(16, "f")
    with pytest.raises(ascendrun.LaunchFailed, match=r"y\[8:16\]") as caught:
        double[1](np.ones(16, "f"), ascendrun.unwritten(y), 8)
    assert [finding.kind for finding in caught.value.report.findings] == ["undefined"]
    assert y[:8].tolist() == [2] * 8


def test_unsupported_keeps_findings_and_quitting_pdb_is_no_crash():
    x = np.ones(16, "f")
    with pytest.raises(ascendrun.Unsupported) as caught:
        double[1](x, x.copy(), 9, ascendrun.Unsupported("this"))
    assert "truncated-copy" in [finding.kind for finding in caught.value.report.findings]
    with pytest.raises(bdb.BdbQuit):
        double[1](x, x.copy(), 8, bdb.BdbQuit())


def test_built_in_operators():
    x = np.arange(20, dtype="f")
    output, report = ascendrun.run("add", x, x, profile=True)
    assert output.tolist() == list(range(0, 40, 2)) and report.profile is not None
    assert ascendrun.range(2, 9, 3).tolist() == [2, 5, 8]
    assert ascendrun.celu(x, alpha3=3).tolist() == list(range(0, 60, 3))
    assert ascendrun.stft(np.ones(8, "f"), nfft=8)[0, 0, 0].tolist() == [8, 0]


CPP = """#include "kernel_operator.h"
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_UINT_DECL(MODE, ASCENDC_TPL_8_BW, ASCENDC_TPL_UI_LIST, 7));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 7)));
struct Pair { int32_t a, b; };
template <int MODE> __global__ __aicore__ void facts(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling, float extra) {
    GET_TILING_DATA_MEMBER(Pair, b, b, tiling);
    auto* out = (__gm__ DTYPE_Y*)y;
    if constexpr (TILING_KEY_IS(3)) out[0] = MODE;
    out[1] = b; out[2] = ORIG_DTYPE_Y == DT_INT16; out[3] = BIAS + extra * 2;
    out[4] = (AscendC::GetUserWorkspace(workspace) - workspace) >> 20;
}
"""


def test_a_cpp_kernel_gets_its_key_types_and_struct(tmp_path):
    class One(asc.Struct):
        a = asc.Field(asc.int32)

    class Pair(One):
        b = asc.Field(asc.int32)

    (tmp_path / "k.cpp").write_text(CPP)
    kernel = ascendrun.CppKernel(tmp_path / "k.cpp", "facts", defines={"BIAS": 40}).variant(3, [7])
    y = np.zeros(5, np.int16)
    kernel[1](y, ascendrun.workspace(17 << 20), Pair(b=5), 1.5)
    assert y.tolist() == [7, 5, 1, 43, 16]
    with pytest.raises(ascendrun.BadInput, match="4 bytes in Python, but 8 in"):
        kernel[1](y, None, One(), 0.0)


@asc.jit
def double_each(xs, ys, seen):
    sources, targets, description = asc.ListTensorDesc(xs), asc.ListTensorDesc(ys), asc.TensorDesc(xs.dtype)
    number = asc.get_block_idx()
    double(sources.get_data_ptr(number, xs.dtype), targets.get_data_ptr(number, ys.dtype), 8)
    sources.get_desc(description, number)
    seen.append(description.shape)


def test_tensor_lists():
    xs, ys, seen = [np.full((2, 4), 1, "f"), np.full((8, 1), 3, "f")], (np.zeros(8, "f"), np.zeros((1, 8), "f")), []
    assert double_each[2](xs, ascendrun.unwritten(ys), seen).findings == []
    assert (ys[0].tolist(), ys[1].tolist(), seen) == ([2] * 8, [[6] * 8], [[2, 4], [8, 1]])
    with pytest.raises(ascendrun.LaunchFailed, match=r"ys\[1\]\[0:\d+\], which nothing wrote"):
        double_each[1](xs, ascendrun.unwritten(ys), [])
    with pytest.raises(ascendrun.LaunchFailed, match="no shapes"):
        double_each[1](ys, xs, [])
    with pytest.raises(ascendrun.BadInput, match=r"xs\[0\] is fp32, but xs\[1\] is fp16"):
        double_each[1]([xs[0], xs[1].astype("f2")], ys, [])


def test_an_operators_inputs_get_memory_of_their_own():
    x = np.arange(4, dtype="f").reshape(2, 2)
    result = ascendrun.run("add", x, x.T)
    assert result.output.tolist() == [[0, 3], [3, 6]] and result.outputs == (result.output,) and len(result) == 2
