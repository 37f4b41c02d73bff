"""Audio files, read through soundfile. Channels become the batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import Array, BadInput, Deferred
from ascendrun.ops.stft import audio_length

SAMPLE_RATE = "sample_rate"  # its key in `Case.metadata`

_UNKNOWN_LENGTH = 2**63 - 1  # as libsndfile gives it
_NO_LENGTH = "its header gives no length, as when it was written to a pipe; encode it to a file, or as WAV"
_PIECE = 1 << 20  # samples decoded at a time
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


def read_audio(path: Path) -> tuple[Array | Deferred, dict[str, Any]]:
    """One channel is flat, so that `--batch` can split it."""
    with _opened(path) as sound:
        facts = {SAMPLE_RATE: sound.samplerate}
        if sound.format == "MP3":
            return _decode_mp3(path), facts
        if sound.frames == _UNKNOWN_LENGTH and sound.format != "OGG":
            raise BadInput(_NO_LENGTH)
        audio_length.check_declared(path, sound.format, sound.frames, sound.extra_info)
        if sound.frames and not _has_last_sample(sound):
            raise BadInput("it is cut short or damaged: the last sample that its header declares cannot be read")
        shape = (sound.frames,) if sound.channels == 1 else (sound.channels, sound.frames)
        return Deferred(asc.float32, shape, partial(_decode, path)), facts


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    if path.suffix.lower() == ".raw":  # soundfile would ask for its rate and type
        raise BadInput("samples with no header are read from a .bin file, as float32")
    try:
        with soundfile.SoundFile(audio_length.mended_wav(path) or os.fsencode(path)) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        reason = error.error_string.rstrip(".")
        raise BadInput(f"not audio that soundfile reads, or damaged: {reason}; a tensor is .bin or .npy") from None


def _decode_mp3(path: Path) -> Array:
    """In one piece, since a seek loses samples. Without a frame that gives the length, libsndfile only guesses it."""
    import soundfile

    with open(path, "rb") as file, soundfile.SoundFile(file) as sound:
        declared, samples = sound.frames, sound.read(dtype="float32")
        unread = file.read()
    audio_length.check_mp3(path, declared, len(samples), unread)
    return np.ascontiguousarray(samples.T)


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
