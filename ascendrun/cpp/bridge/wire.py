"""Reading the words that include/ascendrun/message.h writes."""

import ctypes
import os
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from ascendrun import dtypes
from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.device.enums import CacheMode
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported
from ascendrun.report.site import Site

_CAPACITY_BYTES = 8 * 1024
_WORDS = {"n": 1, "f": 3, "p": 3, "l": 5, "g": 5, "b": 5}  # of a value with its tag, where that is not 2
_HEADER = struct.Struct("2q")


class Places(Protocol):
    """Turns the numbers by which C++ knows tensors and pointers into the device's objects."""

    def local_tensor(self, dtype: DType, buffer: int, start: int, position_and_length: int) -> Any: ...
    def global_tensor(self, dtype: DType, allocation: int, offset: int, size: int) -> Any: ...
    def pointer(self, dtype: DType, address: int) -> Any: ...
    def held(self, number: int) -> Any: ...


class Message(NamedTuple):
    name: str
    site: Site
    call: bytes  # all but the stack, so the same wherever the call is made


def read_message(message: bytes, stacks: Stacks) -> Message:
    name, length = _HEADER.unpack_from(message)
    return Message(_literal(name), stacks.site(message[8 * length :]), message[: 8 * length])


def read_values(call: bytes, places: Places | None = None) -> list[Any]:
    """Structs and arrays come as lists, enums and bools as integers."""
    words = iter(_words_of(call))
    return [_value(chr(tag), words, places) for tag in words]


def read_value(data: bytes, places: Places) -> Any:
    words = iter(memoryview(data).cast("q").tolist())
    return _value(chr(next(words)), words, places)


def spans_of_values(call: bytes) -> Iterator[slice]:
    """Where the bytes of each argument lie."""
    words, start = _words_of(call), 0
    while start < len(words):
        end = _end_of_value(words, start)
        yield slice(_HEADER.size + 8 * start, _HEADER.size + 8 * end)
        start = end


def line_of(message: bytes) -> bytes:
    """All but the arguments."""
    return message[: _HEADER.size] + message[8 * _HEADER.unpack_from(message)[1] :]


def _words_of(call: bytes) -> list[int]:
    if len(call) >= _CAPACITY_BYTES:
        raise Unsupported("a call with this many tensors or array items is not simulated")
    return memoryview(call).cast("q")[2:].tolist()


def _end_of_value(words: list[int], start: int) -> int:
    end = start + _WORDS.get(tag := chr(words[start]), 2)
    for _ in range(words[start + 1] if tag == "[" else 0):
        end = _end_of_value(words, end)
    return end


def _value(tag: str, words: Iterator[int], places: Places | None) -> Any:
    if tag == "n":
        return None
    word = next(words)
    if tag == "i":
        return word
    if tag == "u":
        return word % (1 << 64)
    if tag == "[":
        return [_value(chr(next(words)), words, places) for _ in range(word)]
    if tag == '"':
        return os.fsdecode(ctypes.string_at(word))
    if tag == "o" and places:
        return places.held(word)
    dtype = _dtype(word)
    if tag == "t":
        return dtype
    if tag == "f":
        return np.frombuffer(next(words).to_bytes(8, "little", signed=True), dtype.numpy)[0]
    assert places is not None
    if tag == "p":
        return places.pointer(dtype, next(words))
    make = places.local_tensor if tag == "l" else places.global_tensor
    tensor = make(dtype, next(words), next(words), next(words))
    if tag == "b":
        tensor.set_l2_cache_hint(CacheMode.CACHE_MODE_DISABLE)
    return tensor


@lru_cache(maxsize=4096)
def _dtype(address: int) -> DType:
    if not _literal(address):
        raise Unsupported("a tensor or pointer of a struct or other non-numeric type is not simulated")
    return dtypes.by_name(_literal(address))


@lru_cache(maxsize=4096)
def _literal(address: int) -> str:
    """A program is never unloaded, so the address of a literal stands for its text."""
    return os.fsdecode(ctypes.string_at(address))
