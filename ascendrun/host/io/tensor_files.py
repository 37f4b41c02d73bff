"""Tensors in files: raw little-endian bytes, or `.npy`."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ascendrun import dtypes
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.host.io.files import Content, about, file_size, map_file
from ascendrun.host.io.pipes import copy_of_pipe, is_pipe
from ascendrun.ops._spec.limits import MAX_TENSOR_BYTES, check_bytes, check_shape

_NPY_HEADER_BYTES = 1 << 14
_BF16_DISGUISES = ("void16", "int16", "uint16")  # how numpy and torch users save it
# Each is too long to be the start of a tensor by chance.
_SIGNATURES = {
    ".npy": rb"\x93NUMPY[\x01-\x03]\0",
    ".wav": rb"(RIFF|RIFX|RF64).{4}WAVE",
    ".flac": rb"fLaC[\0\x80]\0\0\x22",
    ".ogg": rb"OggS\0\x02",
    ".aiff": rb"FORM.{4}AIF[FC]",
    ".au": rb"\.snd\0\0",
    ".mp3": rb"ID3[\x02-\x04]\0[\0\x80][\0-\x7f]{4}",
    ".npz": rb"PK\x03\x04.{26}[^\0]+\.npy",
    ".pt": rb"PK\x03\x04.{26}[^\0]+/data\.pkl",
}
ARCHIVES = {".npz": "numpy.savez", ".pt": "torch.save"}
_SIGNATURE_BYTES = 512


class TypeClaim(NamedTuple):
    """An element type, and the option or file that says so."""

    dtype: DType
    source: str

    def __str__(self) -> str:
        return f"{self.source} says {self.dtype.short_name}"


class StoredTensor(NamedTuple):
    """A file's content, before its element type has been settled."""

    path: Path
    array: Array  # bytes, if the file is raw
    raw: bool = False
    load: Callable[[], Array] | None = None  # if set, `array` has the type and shape but not the data

    @property
    def claim(self) -> TypeClaim | None:
        if self.raw or self.array.dtype.name == "void16":
            return None
        with about(self.path):
            return TypeClaim(dtypes.from_numpy(self.array.dtype), str(self.path))

    def as_type(self, claim: TypeClaim) -> Array:
        dtype, array = claim.dtype, self.array
        if self.raw:
            if array.size % dtype.itemsize:
                raise BadInput(
                    f"{self.path} has {array.size} bytes, which is not a whole number of "
                    f"{dtype.itemsize}-byte {dtype.short_name} elements"
                )
            return array.view(dtype.numpy)
        stored = array.dtype.name
        if stored != dtype.name and not (dtype is dtypes.bfloat16 and stored in _BF16_DISGUISES):
            held = self.claim.dtype.short_name if self.claim else "untyped 2-byte elements"
            raise BadInput(f"{claim}, but {self.path} holds {held}")
        if self.load:
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C", copy=False).view(dtype.numpy)


def settle_type(claims: Iterable[TypeClaim | None], tensors: Iterable[StoredTensor]) -> TypeClaim | None:
    """The type that options and tiling files agree on, or else the first that a file carries."""
    made = [claim for claim in claims if claim]
    for other in made[1:]:
        if other.dtype is not made[0].dtype:
            raise BadInput(f"{made[0]}, but {other}")
    return made[0] if made else next((tensor.claim for tensor in tensors if tensor.claim), None)


def untyped(tensor: StoredTensor, name: str = "") -> BadInput:
    """`name` is the input's, if a bare --dtype would not settle it."""
    if tensor.raw:
        option = f"--dtype {name}=TYPE" if name else "--dtype"
        return BadInput(f"{tensor.path} is raw and carries no element type; give it with {option}")
    option = f"--dtype {name}=bf16" if name else "--dtype bf16"
    return BadInput(f"{tensor.path} holds untyped 2-byte elements; give {option} if that is what they are")


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def suffix_by_content(path: Path) -> str:
    """Scripts save all kinds of file as `.bin`. Empty if it starts like none that is known."""
    with about(path), open(path, "rb") as file:
        head = file.read(_SIGNATURE_BYTES)
    return next((suffix for suffix, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), "")


def open_tensor(path: Path) -> StoredTensor:
    path = copy_of_pipe(path) if is_pipe(path) else path
    size, kind = file_size(path), suffix_by_content(path)
    if kind in ARCHIVES:
        raise BadInput(f"{path} is an archive from {ARCHIVES[kind]}; save the tensor with numpy.save or tofile")
    has_header = kind == ".npy" or is_npy(path)
    if size > MAX_TENSOR_BYTES + _NPY_HEADER_BYTES * has_header:
        check_bytes(size, str(path))
    data = map_file(path)
    if not has_header:
        return StoredTensor(path, np.frombuffer(data, np.uint8), raw=True)
    with about(path):
        return StoredTensor(path, _parse_npy(data))


def _parse_npy(data: memoryview) -> Array:
    header = io.BytesIO(data[:_NPY_HEADER_BYTES])
    shape, fortran_order, dtype = _read_npy_header(header)
    if dtype.hasobject:
        raise BadInput("holds pickled Python objects, which are never loaded")
    if dtype.kind not in "biuf" and (dtype.name != "void16" or dtype.names or dtype.subdtype):
        raise BadInput(f"holds elements of type {dtype}, which the device does not have")
    check_shape(shape, dtype.itemsize, "its tensor")
    body, expected = data[header.tell() :], math.prod(shape) * dtype.itemsize
    if len(body) != expected:
        raise BadInput(f"its header declares {expected} bytes of data, but {len(body)} follow")
    return np.frombuffer(body, dtype).reshape(shape, order="F" if fortran_order else "C")


def _read_npy_header(header: io.BytesIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    readers = {1: npy.read_array_header_1_0, 2: npy.read_array_header_2_0, 3: npy.read_array_header_2_0}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            shape, fortran_order, dtype = readers[npy.read_magic(header)[0]](header)
    except Exception:  # the header is Python source, and its parser fails in many ways
        raise BadInput("not a .npy file, or its header is damaged") from None
    return tuple(map(int, shape)), fortran_order, dtype


def encode_tensor(path: Path, array: Array) -> Content:
    """The content for a file of that name."""
    body = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
    if not is_npy(path):
        return [body]
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape})
    return [header.getvalue(), body]
