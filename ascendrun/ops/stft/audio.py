"""WAV and FLAC files, read through soundfile. Channels become the batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import Array, BadInput, Deferred

SAMPLE_RATE = "sample_rate"  # its key in `Case.metadata`

_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {b"RIFF": "little", b"RF64": "little", b"RIFX": "big"}
_MOST_CHUNKS = 10000
_UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile gives it
_PIECE = 1 << 20  # samples decoded at a time
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


def read_audio(path: Path) -> tuple[Deferred, dict[str, Any]]:
    """One channel is flat, so that `--batch` can split it."""
    with open(path, "rb") as file:
        _check_wav_length(file)
    with _opened(path) as sound:
        if sound.frames == _UNKNOWN_LENGTH:
            raise BadInput("its header gives no length, as when it was written to a pipe; encode it again, to a file")
        if sound.frames and not _has_last_sample(sound):
            raise BadInput("it is cut short or damaged: the last sample that its header declares cannot be read")
        shape = (sound.frames,) if sound.channels == 1 else (sound.channels, sound.frames)
        return Deferred(asc.float32, shape, partial(_decode, path)), {SAMPLE_RATE: sound.samplerate}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(os.fsencode(path)) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise BadInput(f"not a WAV or FLAC file, or a damaged one: {error.error_string.rstrip('.')}") from None


def _check_wav_length(file: BinaryIO) -> None:
    """libsndfile would take a WAV that was cut short for a shorter one."""
    head = file.read(12)
    order = _BYTE_ORDERS.get(head[:4])
    if order is None or head[8:] != b"WAVE":
        return
    long_size = None
    for _ in range(_MOST_CHUNKS):
        chunk = file.read(8)
        if len(chunk) < 8:
            return
        name, size, body = chunk[:4], int.from_bytes(chunk[4:], order), file.tell()
        if name == b"ds64":  # RF64 keeps the size of its data here
            long_size = int.from_bytes(file.read(16)[8:], order)
        elif name == b"data":
            declared, present = long_size or size, os.fstat(file.fileno()).st_size - body
            if declared > present:
                raise BadInput(
                    f"its header declares {declared} bytes of samples, but {present} follow; "
                    "it was cut short, or written to a pipe"
                )
            return
        file.seek(body + size + size % 2)


def _has_last_sample(sound: Any) -> bool:
    import soundfile

    if not sound.seekable():
        return True  # decoding will tell
    try:
        sound.seek(sound.frames - 1)
        return len(sound.read(1)) == 1
    except soundfile.LibsndfileError:
        return False


def _decode(path: Path) -> Array:
    with _opened(path) as sound:
        channels = np.empty((sound.channels, sound.frames), np.float32)
        step = _PIECE // sound.channels
        for first in range(0, sound.frames, step):
            target = channels[:, first : first + step]
            piece = sound.read(target.shape[1], "float32", always_2d=True)
            if len(piece) != target.shape[1]:
                raise BadInput(f"its header declares {sound.frames} samples, but it ends after {first + len(piece)}")
            target[:] = piece.T
        if sound.subtype == "PCM_32":  # the largest values round up to 1 in float32
            np.minimum(channels, _BELOW_ONE, out=channels)
        return channels
