"""Files that come through stdin or a shell's `<(...)`. Readers seek, and may open a file twice, so they get a copy."""

import os
import re
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path, PosixPath

from ascendrun.errors import BadInput
from ascendrun.host.io.files import about

_PIPE = re.compile(r"-|/dev/stdin|/(dev|proc/self)/fd/\d+")


class _Copy(PosixPath):
    """It opens the copy, and prints as what the user typed."""

    typed = ""

    def __str__(self) -> str:
        return self.typed or self.__fspath__()

    def __fspath__(self) -> str:
        return super().__str__()


def is_pipe(path: Path) -> bool:
    return not isinstance(path, _Copy) and bool(_PIPE.fullmatch(os.fspath(path)))


def copy_of_pipe(path: Path, suffix: str = "") -> Path:
    from ascendrun.runtime.isolate import lasting_folder

    copy = _Copy(lasting_folder() / f"piped{suffix}")
    with (
        about(path),
        nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as pipe,
        open(copy, "wb") as file,
    ):
        shutil.copyfileobj(pipe, file)
    if not os.path.getsize(copy):
        raise BadInput(f"{path}: nothing came through the pipe, which can be read only once")
    copy.typed = str(path)
    return copy
