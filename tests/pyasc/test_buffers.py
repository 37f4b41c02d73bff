"""Tensors, queues and inserted synchronisation."""

import numpy as np
import pytest

X = np.arange(64, dtype=np.float32)


def tensor_at(asc, address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@pytest.mark.parametrize("insert_sync", [False, True])
def test_races_point_at_the_kernel_unless_pyasc_inserts_the_events(asc, findings, insert_sync):
    @asc.jit
    def kernel(x, z):
        local = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
        asc.data_copy(local, tensor_at(asc, x), 64)
        asc.muls(local, local, 3, count=64)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(tensor_at(asc, z), local, 64)

    z = np.zeros_like(X)
    kernel[1](X, z, insert_sync=insert_sync)
    assert z.tolist() == (3 * X).tolist()
    unsynchronised = [
        ("race", "asc.muls(local, local, 3, count=64)"),
        ("flag", "asc.wait_flag(asc.HardEvent.V_MTE3, 0)"),
    ]
    assert findings() == ([] if insert_sync else unsynchronised)


def test_inserted_synchronisation_replaces_enqueues_but_does_not_order_cores(asc, findings):
    @asc.jit(insert_sync=True)
    def kernel(x, z):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(que=queue, num=1, len=256)
        asc.data_copy(queue.alloc_tensor(x.dtype), tensor_at(asc, x), 64)
        local = queue.deque(x.dtype)
        asc.data_copy(tensor_at(asc, z), local, 64)
        queue.free_tensor(local)

    z = np.zeros_like(X)
    kernel[1](X, z)
    assert (z.tolist(), findings()) == (X.tolist(), [])
    kernel[2](X, z)
    assert findings() == [("race", "asc.data_copy(tensor_at(asc, z), local, 64)")]


def test_an_automatic_tensor_in_a_callee_covers_the_calls_before_it(asc, findings):
    @asc.jit
    def store(z, source):
        result = asc.LocalTensorAuto(z.dtype, [8, 8])
        asc.adds(result, source, 1, count=64)
        asc.data_copy(tensor_at(asc, z), result, 64)

    @asc.jit
    def kernel(x, z):
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buf=buffer, num=256)
        local = buffer.alloc_tensor(x.dtype)
        asc.data_copy(local, tensor_at(asc, x), 64)
        asc.muls(local, local, 2, count=64)
        store(z, local)
        buffer.free_tensor(local)

    z = np.zeros_like(X)
    kernel[1](X, z)
    assert (z.tolist(), findings()) == ((2 * X + 1).tolist(), [])


def test_automatic_tensors_get_a_buffer_per_inlined_place(asc, results, findings):
    @asc.jit
    def address():
        return asc.LocalTensorAuto(asc.int32, 8).get_phy_addr()

    @asc.jit
    def kernel(out):
        for i in range(2):
            out.set_value(i, address())
        for i in asc.static_range(2, 4):
            out.set_value(i, address())
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buffer, 32)
        out.set_value(4, buffer.get(asc.int32).get_phy_addr())

    assert (results(kernel, 5), findings()) == ([0, 0, 32, 64, 96], [])


def test_handles_change_alone_and_tags_travel_with_the_buffer(asc, results, findings):
    @asc.jit
    def kernel(out):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, 1, 256)
        local = queue.alloc_tensor(asc.DataType("int32"))
        local.set_size(10)
        local.set_user_tag(13)
        local.set_shape_info(asc.ShapeInfo(asc.array(asc.uint32, [2, 5])))
        queue.enque(local)
        again, moved = queue.deque(asc.int32), asc.LocalTensor(asc.int16)
        moved.set_addr_with_offset(again, 16)
        moved.set_buffer_len(6)
        out.set_value(0, local.get_length())
        out.set_value(1, again.get_size())
        out.set_value(2, again.get_user_tag())
        out.set_value(3, asc.get_shape_size(local.get_shape_info()))
        out.set_value(4, moved.get_phy_addr(1))
        out.set_value(5, moved.get_size())
        out.set_value(6, again[8].get_position() == asc.TPosition.VECIN)
        queue.free_tensor(again)

    assert (results(kernel, 7), findings()) == ([40, 64, 13, 10, 66, 3, 1], [])


@pytest.mark.parametrize("stored", [False, True])
def test_listed_addresses_bring_their_element_type(asc, findings, stored):
    @asc.jit
    def kernel(x, z):
        src, dst = asc.LocalTensorAuto(x.dtype, 256), asc.LocalTensorAuto(x.dtype, 256)
        asc.data_copy(src, tensor_at(asc, x), 256)
        sources, targets = [], []
        source_table, target_table = asc.LocalTensorAuto(asc.uint64, 16), asc.LocalTensorAuto(asc.uint64, 16)
        for row in asc.static_range(16):
            sources.append(src.get_phy_addr(row * 16))
            targets.append(dst.get_phy_addr(row * 16))
            source_table.set_value(row, sources[row])
            target_table.set_value(row, targets[row])
        if stored:
            targets, sources = target_table, source_table
        asc.trans_data_to_5hd(targets, sources, asc.TransDataTo5HDParams(False, False, 1, 0, 0))
        asc.data_copy(tensor_at(asc, z), dst, 256)

    x = np.arange(256, dtype=np.int16).reshape(16, 16)
    z = np.zeros_like(x)
    kernel[1](x, z)
    assert (z.tolist(), findings()) == (x.T.tolist(), [])


def test_quant_takes_its_count_before_its_scratch(asc, findings):
    @asc.jit
    def kernel(x, z):
        src, dst = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(z.dtype, 64)
        asc.data_copy(src, tensor_at(asc, x), 64)
        asc.adv.quant(dst, src, 2.0, -5.0, 64, asc.LocalTensorAuto(asc.uint8, 512), config=asc.adv.QuantConfig())
        asc.data_copy(tensor_at(asc, z), dst, 64)

    z = np.zeros(64, np.int8)
    kernel[1](np.arange(64, dtype=np.float32), z)
    assert (z.tolist(), findings()) == (list(range(-5, 123, 2)), [])


def test_the_library_takes_its_count_before_its_scratch(asc, findings):
    @asc.jit
    def kernel(x, z):
        src, dst = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 192)
        scratch = asc.LocalTensorAuto(asc.uint8, 4096)
        asc.data_copy(src, tensor_at(asc, x), 64)
        asc.adv.sin(dst, src, 64, scratch)
        asc.adv.floor(dst[64:], src)
        asc.adv.exp(dst[128:], src, 64, 0, temp_buffer=scratch)
        asc.data_copy(tensor_at(asc, z), dst, 192)

    x, z = X / 16, np.zeros((3, 64), np.float32)
    kernel[1](x, z)
    np.testing.assert_allclose(z, [np.sin(x), np.floor(x), np.exp(x)], rtol=1e-5, atol=1e-6)
    assert findings() == []


def test_softmax_reads_the_shape_info_and_rmsnorm_its_tiling(asc, findings):
    @asc.jit
    def kernel(x, z, tiling):
        src, dst = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 128)
        total, largest = asc.LocalTensorAuto(x.dtype, 16), asc.LocalTensorAuto(x.dtype, 16)
        asc.data_copy(src, tensor_at(asc, x), 64)
        src.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (2, 32))))
        asc.adv.softmax(dst, total, largest, src, asc.adv.SoftmaxTiling())
        asc.adv.rmsnorm(dst[64:], src, src, 0.5, tiling, asc.LocalTensorAuto(asc.uint8, 288))
        asc.data_copy(tensor_at(asc, z), dst, 128)

    x, z = (X / 16).reshape(2, 32), np.zeros((2, 2, 32), np.float32)
    shape = {"h_length": 32, "original_h_length": 32, "reciprocal_of_h_length": 1 / 32, "loop_round": 1}
    kernel[1](x, z, asc.adv.RmsNormTiling(**shape, main_bsh_length=64, main_bs_length=2, main_bs_length_align=8))
    expected = [np.exp(x) / np.exp(x).sum(1, keepdims=True), x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5) * x[0]]
    np.testing.assert_allclose(z, expected, rtol=1e-5)
    assert findings() == []


def test_keywords_are_pyascs(asc, findings):
    @asc.jit
    def kernel(x, z, rows):
        src, dst = asc.LocalTensorAuto(x.dtype, 64), asc.LocalTensorAuto(x.dtype, 8)
        params = asc.DataCopyParams(block_count=1, block_len=rows)
        asc.data_copy(src, tensor_at(asc, x), repeat_params=params, enhanced_params=asc.DataCopyEnhancedParams())
        asc.block_reduce_sum(dst, src, repeat=1, mask=64, dst_rep_stride=1, src_blk_stride=1, src_rep_stride=8)
        asc.data_copy(tensor_at(asc, z), dst, count=8)

    z = np.zeros(8, np.float32)
    kernel[1](X, z, 8)
    assert (z.tolist(), findings()) == (X.reshape(8, 8).sum(1).tolist(), [])


def test_printing(asc, capsys):
    @asc.jit
    def kernel(x, value):
        asc.printf("%s %d %u %04x %.1f%%\\n", "core", value, value, 255, 0.5)
        asc.dump_acc_chk_point(tensor_at(asc, x), 7, 2, 3)

    kernel[1](np.arange(8, dtype=np.int32), -1)
    first, _, values = capsys.readouterr().out.splitlines()
    assert (first, values) == ("core -1 4294967295 00ff 0.5%", "[2, 3, 4]")
