"""Telling audio that was cut short from audio written to a pipe. libsndfile reads both as far as they go."""

import mmap
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from ascendrun.ops import BadInput

_Order = Literal["little", "big"]
_BYTE_ORDERS: dict[bytes, _Order] = {b"RIFF": "little", b"RF64": "little", b"RIFX": "big"}
_MOST_CHUNKS = 10000
# A writer that cannot seek back declares one of these sizes, give or take its headers and a block of samples.
_PLACEHOLDERS, _LEEWAY = (0x7F000000, 2**31, 2**32, 2**63, 2**64), 1 << 17
_WHOLE_FRAME_CODES = (1, 3, 6, 7, 0xFFFE)  # PCM, float, A-law, mu-law and the extensible form
# What libsndfile logs of the other containers.
_SHORTENED = re.compile(r"^ *(?:SSND|BODY|Data Size|riff|Data length)[ :]+(\d+) \(?should be (\d+)", re.MULTILINE)
_CUT = re.compile("truncated|Junk after the last page|lacks an end-of-stream")
_MP3_LENGTH = re.compile(rb"Xing|Info|VBRI")
_MP3_TAGS = re.compile(rb"TAG|APETAGEX|LYRICSBEGIN|\Z")
_MP3_PADDING_SAMPLES = 3 * 1152  # frames that an encoder adds, which need not be read


def _is_placeholder(size: int) -> bool:
    return any(abs(size - each) <= _LEEWAY for each in _PLACEHOLDERS)


def _cut_short(declared: int, present: int, unit: str = "bytes of samples") -> BadInput:
    return BadInput(f"it is cut short: its header declares {declared} {unit}, but {present} follow")


def mended_wav(path: Path) -> mmap.mmap | None:
    """A WAV whose header gives its size as 0, with the true one. None for a file that can be read as it is."""
    size = path.stat().st_size
    with open(path, "rb") as file:
        head = file.read(12)
        if (order := _BYTE_ORDERS.get(head[:4])) is None or head[8:] != b"WAVE":
            return None
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def number(start: int, width: int) -> int:
        return int.from_bytes(content[start : start + width], order)

    bodies = dict(islice(_chunks(content, order), _MOST_CHUNKS))
    if b"data" not in bodies or b"fmt " not in bodies:
        return None
    # Where the sizes of the file and of its samples stand. RF64 keeps them in a chunk of their own.
    whole_at, at, width = (start, start + 8, 8) if (start := bodies.get(b"ds64")) else (4, bodies[b"data"] - 4, 4)
    declared, present = number(at, width), size - bodies[b"data"]
    is_unfilled = declared == 0 and present > 0 and number(whole_at, width) != size - 8
    if declared <= present and not is_unfilled:
        return None
    if not (is_unfilled or _is_placeholder(declared)):
        raise _cut_short(declared, present)
    frame = number(bodies[b"fmt "] + 12, 2) if number(bodies[b"fmt "], 2) in _WHOLE_FRAME_CODES else 1
    if frame and present % frame and not (present % 2 == 0 and present % frame == 1):  # an odd size is padded
        raise BadInput("it is cut short: it was written to a pipe, and ends within a sample")
    if not is_unfilled:
        return None
    content[at : at + width] = min(present, 256**width - 1).to_bytes(width, order)
    return content


def _chunks(content: mmap.mmap, order: _Order) -> Iterator[tuple[bytes, int]]:
    """The name of each up to the samples, and where its body starts."""
    at, name = 12, b""
    while at + 8 <= len(content) and name != b"data":
        name, size = content[at : at + 4], int.from_bytes(content[at + 4 : at + 8], order)
        yield name, at + 8
        at += 8 + size + size % 2


def check_declared(path: Path, container: str, frames: int, log: str) -> None:
    for declared, present in (map(int, sizes) for sizes in _SHORTENED.findall(log)):
        if declared > present + 1 and not _is_placeholder(declared):  # some writers count a padding byte
            raise _cut_short(declared, present, "bytes")
    if container in ("OGG", "VOC", "MAT4") and _CUT.search(log):
        raise BadInput("it is cut short: its last block is not whole")
    if container == "NIST":
        with open(path, "rb") as file:
            count = re.search(rb"sample_count -i (\d+)", file.read(1024))
        if count and int(count[1]) > frames:
            raise _cut_short(int(count[1]), frames, "samples")


def check_mp3(path: Path, declared: int, decoded: int, unread: bytes) -> None:
    with open(path, "rb") as file:
        head = file.read(10)
        tag_bytes = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
        file.seek(10 + tag_bytes if head.startswith(b"ID3") else 0)
        is_length_given = bool(_MP3_LENGTH.search(file.read(64)))
    if is_length_given and decoded < declared:
        raise _cut_short(declared, decoded, "samples")
    tags = _MP3_TAGS.search(unread)
    padding_bytes = is_length_given * _MP3_PADDING_SAMPLES * path.stat().st_size / max(decoded, 1)
    if tags and tags.start() > padding_bytes:
        raise BadInput("soundfile stops before its end, as for an MP3 from a pipe or two joined; encode it again")
