"""The allocator, accesses outside a memory, and lists of tensors."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.soc import find_soc
from ascendrun.errors import BadInput
from ascendrun.runtime import LaunchFailed, Runtime
from tests.harness import Output, global_tensor, launch, scratch

ALL = asc.PipeID.PIPE_ALL


@pytest.mark.parametrize(
    ("soc", "asked", "slack", "given"),
    [("910B1", 1, True, 64), ("910B1", 64, True, 96), ("910B1", 33, False, 64), ("950", 33, True, 64)],
)
def test_the_allocator_rounds_up_and_only_a2_adds_a_block(soc, asked, slack, given):
    with Runtime(find_soc(soc)) as runtime:
        allocation = runtime.malloc(asked, "x", slack=slack).allocation
        assert (allocation.size, allocation.address % 512) == (given, 0)


@pytest.mark.parametrize("size", [0, 33 << 30])
def test_sizes_that_the_allocator_refuses(size):
    with Runtime(find_soc("910B4")) as runtime, pytest.raises(BadInput, match=r"\bbig\b"):
        runtime.malloc(size, "big")


@pytest.mark.parametrize(("soc", "severity"), [("910B1", "warning"), ("950", "error")])
def test_the_added_block_excuses_a_short_over_read(soc, severity):
    def kernel(x):
        asc.TPipe()
        asc.data_copy(scratch(x.dtype, 16), x, 16)

    [finding] = launch(kernel, np.zeros(8, np.float32), soc=soc).findings
    assert (finding.kind, finding.severity) == ("out-of-bounds", severity)


def test_outside_an_allocation_reads_give_nan_and_writes_are_dropped():
    far = []

    def kernel(x, y, z):
        asc.TPipe()
        ub = scratch(x.dtype, 16)
        asc.data_copy(ub, x[-8:], 16)
        asc.pipe_barrier(ALL)
        asc.data_copy(y, ub, 16)
        asc.data_copy(z[-8:], ub, 16)
        x.set_value(1 << 40, 1)
        far.append(x.get_value(1 << 40))

    outputs = Output(asc.float32, 16), Output(asc.float32, 8)
    y, z = launch(kernel, np.arange(8, dtype=np.float32), *outputs, check=False).outputs
    assert np.isnan([*y[:8], *far]).all()
    assert y[8:].tolist() == z.tolist() == list(range(8))


def test_past_the_end_of_ub_reads_give_nan_and_writes_are_dropped():
    def kernel(x, y):
        edge = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 192 * 1024 - 32, 16)
        asc.data_copy(edge, x, 16)
        asc.data_copy(y, edge, 16)

    [y] = launch(kernel, np.arange(16, dtype=np.float32), Output(asc.float32, 16), check=False).outputs
    np.testing.assert_array_equal(y, [*range(8), *[np.nan] * 8])


def test_two_runtimes_share_nothing():
    @asc.jit
    def store(address, index, value):
        global_tensor(address).set_value(index, value)

    with Runtime(find_soc("910B1")) as first, Runtime(find_soc("950")) as second:
        a, b = (runtime.malloc(4, "x").view(asc.int32) for runtime in (first, second))
        store[1, first.create_stream()](a, 0, 1)
        store[1, second.create_stream()](b, 0, 2)
        store[1, first.create_stream()](a, 100, 3)
        assert first.memcpy_to_host(a, 4).view(np.int32).tolist() == [1]
        assert second.memcpy_to_host(b, 4).view(np.int32).tolist() == [2]
        assert ([f.kind for f in first.report.findings], second.report.findings) == (["out-of-bounds"], [])
        with pytest.raises(BadInput, match="another device"):
            first.synchronize(second.create_stream())


def with_list(head, body):
    """Run `body` on a list of two tensors, of the numbers from 0 and from 100, whose words begin with `head`."""
    with Runtime(find_soc("910B1")) as runtime:
        data, words = runtime.malloc(800, "data"), runtime.malloc(8 * len(head) + 16, "list")
        runtime.memcpy_to_device(data, np.arange(200, dtype=np.int32))
        start = data.allocation.address
        runtime.memcpy_to_device(words, np.array([*head, start, start + 400], np.uint64))
        asc.jit(body)[1, runtime.create_stream()](words)
        assert runtime.report.findings == []


@pytest.mark.parametrize("headers", [(2 << 32 | 2, 2), (2, 1 << 32 | 2)])
def test_a_list_gives_each_tensor_and_its_shape(headers):
    seen = []

    def body(address):
        tensors, desc = asc.ListTensorDesc(address, 72, 2), asc.TensorDesc(asc.int32)
        for index in range(tensors.get_size()):
            tensors.get_desc(desc, index)
            shape = [desc.get_shape(axis) for axis in range(desc.get_dim())]
            seen.append((desc.get_index(), shape, desc.get_data_obj().get_value(1)))

    with_list([56, headers[0], 2, 3, headers[1], 4, 5], body)
    assert seen == [(0, [2, 3], 1), (1, [4, 5], 101)]


def test_a_list_without_shapes_gives_only_its_pointers():
    head, seen = [24, 2 << 32, 0xFFFFFFFF], []
    with_list(head, lambda at: seen.append(global_tensor(asc.ListTensorDesc(at).get_data_ptr(1, asc.int32))(0)))
    assert seen == [100]
    with pytest.raises(LaunchFailed, match="no shapes"):
        with_list(head, lambda at: asc.ListTensorDesc(at).get_desc(asc.TensorDesc(), 0))
    with pytest.raises(LaunchFailed, match="holds 2"):
        with_list(head, lambda at: asc.ListTensorDesc(at).get_data_ptr(2, asc.int32))
