"""A file in memory to which a child adds objects. Whatever it had written in full can be read after a crash."""

import fcntl
import io
import mmap
import os
import pickle
import struct
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

# A chunk is a pickle, or the bytes of an array in the next pickle. Each starts at a multiple of the header's size.
_HEADER = struct.Struct("<?7xQ")  # whether it is an array's, and its length


def shared_file() -> IO[bytes]:
    """It has no name, so it cannot be left behind. Each write goes to its end, whichever process makes it."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # or it could take the number of a closed stdout
        os.set_inheritable(spare, True)
    os.close(spare)
    file = open(os.memfd_create("ascendrun"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()  # noqa: SIM115
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
    return file


def contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """numpy would copy an array of a type that it does not define itself, such as bf16, into the pickle."""
        if type(value) is np.ndarray and value.dtype.isbuiltin == 2:
            return np.ndarray.view, (value.view(f"u{value.itemsize}"), value.dtype)
        return NotImplemented


class Journal:
    def __init__(self) -> None:
        self._file = shared_file()

    def write(self, entry: object) -> None:
        pickled, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
        _Pickler(pickled, 5, buffer_callback=arrays.append).dump(entry)
        for is_array, data in (*((True, array.raw()) for array in arrays), (False, pickled.getbuffer())):
            self._file.writelines([_HEADER.pack(is_array, len(data)), data, bytes(-len(data) % _HEADER.size)])
        self._file.flush()

    def read(self, *, is_final: bool) -> Iterator[Any]:
        """Arrays stay in the journal's own memory if it is final, which means that it will not be cleared."""
        size = os.fstat(self._file.fileno()).st_size
        if not size:
            return
        whole = memoryview(mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_COPY))
        arrays: list[memoryview | bytearray] = []
        start = 0
        while start + _HEADER.size <= size:
            is_array, length = _HEADER.unpack_from(whole, start)
            start += _HEADER.size
            if start + length > size:
                return
            data = whole[start : start + length]
            start += length + -length % _HEADER.size
            if is_array:
                arrays.append(data if is_final else bytearray(data))
            else:
                yield pickle.loads(data, buffers=arrays)
                arrays = []

    def clear(self) -> None:
        os.ftruncate(self._file.fileno(), 0)

    def close(self) -> None:
        self._file.close()
