"""Tensor files and tiling files give a result or a refusal, whatever they hold."""

import io
import os
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendrun import dtypes
from ascendrun.errors import BadInput
from ascendrun.host.execute import execute
from ascendrun.host.io.tensor_files import TypeClaim, encode_tensor, open_tensor
from ascendrun.host.plan import plan_for_arrays, replay_tiling
from ascendrun.host.settings import Settings
from ascendrun.ops.add import OPERATOR, declaration


def read(path, name):
    return open_tensor(Path(path)).as_type(TypeClaim(dtypes.by_name(name), "--dtype"))


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["<f4", ">f4"])
def test_byte_order_and_memory_order(workdir, code, order, version):
    Path("a.npy").write_bytes(npy_bytes(np.array([[1, 2, 3], [4, 5, 6]], code, order=order), version))
    array = read("a.npy", "fp32")
    assert array.shape == (2, 3)
    assert array.tobytes() == struct.pack("<6f", 1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize("code", ["V2", "<i2", "<u2", ">u2"])
def test_bf16_is_taken_as_bits(workdir, code):
    bits = np.uint16([0x3F80, 0x4040])
    np.save("a.npy", bits.view(code) if code == "V2" else bits.astype(code))
    assert read("a.npy", "bf16").astype(float).tolist() == [1.0, 3.0]


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
@pytest.mark.parametrize("dtype", [np.int8, np.float32, ml_dtypes.bfloat16])
def test_npy_is_written_as_numpy_writes_it(shape, dtype):
    array = np.ones(shape, dtype)
    assert b"".join(encode_tensor(Path("a.npy"), array)) == npy_bytes(array)


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_pickles_are_never_loaded(workdir):
    np.save("a.npy", np.array([MakesFolder()]), allow_pickle=True)
    with pytest.raises(BadInput, match=r"a\.npy: holds pickled"):
        read("a.npy", "fp32")
    assert not Path("unpickled").exists()


def header(text):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode()


SHAPED = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
GOOD = npy_bytes(np.arange(6, dtype=np.float32).reshape(2, 3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a .npy file"),
        (GOOD[:-1], "24 bytes of data, but 23"),
        (GOOD + b"\0", "24 bytes of data, but 25"),
        (header(SHAPED % "(10000000000,)"), "2 GiB"),
        (header(SHAPED % f"(0, {10**30})"), "2 GiB"),
        (header(SHAPED % "(-1, -1)") + b"1234", "negative"),
        (header(SHAPED % str((1,) * 70)) + b"1234", "70 dimensions"),
        (npy_bytes(np.array(["text"])), "<U4"),
        (npy_bytes(np.zeros(1, np.complex64)), "complex64"),
        (npy_bytes(np.zeros(1)), "--dtype says fp32, but a.npy holds fp64"),
    ],
)
def test_malformed_npy(workdir, content, message):
    Path("a.npy").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        read("a.npy", "fp32")


@settings(max_examples=400)
@given(
    st.integers(0, 80),
    st.integers(0, 6),
    st.binary(max_size=4) | st.text("(),'-019<>fiuVO[]{} ").map(str.encode),
)
def test_damaged_npy_is_refused_or_read_as_numpy_reads_it(workdir, start, removed, inserted):
    Path("a.npy").write_bytes(GOOD[:start] + inserted + GOOD[start + removed :])
    try:
        array = read("a.npy", "fp32")
    except BadInput as error:
        assert "a.npy" in str(error)
    else:
        np.testing.assert_array_equal(array, np.load("a.npy"), strict=False)


@given(st.binary(max_size=40), st.sampled_from(["int8", "fp16", "int32"]))
def test_raw_bytes_are_kept_or_refused(workdir, content, name):
    Path("a.bin").write_bytes(content)
    if len(content) % dtypes.by_name(name).itemsize:
        with pytest.raises(BadInput, match=f"a.bin has {len(content)} bytes"):
            read("a.bin", name)
    else:
        assert read("a.bin", name).tobytes() == content


@given(st.integers(0, 2**32 - 1), st.integers(0, 8), st.integers(0, 80))
def test_declarations(length, code, size):
    data = struct.pack("<II", length, code).ljust(size, b"\xff")[:size]
    if 8 <= size <= 68 and code < 6:
        dtype, elements = declaration.parse(data)
        assert (dtype.short_name, elements) == (
            ["bf16", "fp16", "fp32", "int8", "int16", "int32"][code],
            length,
        )
    else:
        with pytest.raises(BadInput, match=r"too short|too long|unknown dataType"):
            declaration.parse(data)


@settings(max_examples=300)
@given(st.sampled_from(["tiled", "padded"]), st.sampled_from([0, 9, 4000, 4003]), st.data())
def test_a_damaged_struct_is_refused_or_faults_or_gives_the_right_sum(kernel, size, data):
    x = np.arange(size, dtype=np.float32)
    plan = plan_for_arrays(OPERATOR, Settings(kernel, blocks=4), [x, x])
    words = np.frombuffer(plan.launches[0].tiling.pack(), np.uint32).copy()
    for _ in range(data.draw(st.integers(1, 3))):
        value = st.integers(0, 9) | st.sampled_from([400, 800, 1000, 2**31, 2**32 - 1])
        words[data.draw(st.integers(0, words.size - 1))] = data.draw(value)
    try:
        plan = replay_tiling(plan, words.tobytes(), None)
    except BadInput:
        return
    outputs, report = execute(plan, [x, x])
    if outputs is None:
        assert {finding.kind for finding in report.findings} <= {"capacity", "illegal-operand"}
    elif not report.failed:
        assert outputs[0].tolist() == list(range(0, 2 * size, 2))
