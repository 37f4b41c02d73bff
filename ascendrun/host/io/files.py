"""Reading and writing bytes, with every failure turned into a message that names the file."""

import mmap
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ascendrun.errors import BadInput

Content = Sequence[bytes | memoryview]  # a file's parts, in order

STANDARD_OUTPUT = Path("-")
_SMALL_FILE_BYTES = 1 << 20


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{path}: {_reason(error)}") from None


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def file_size(path: Path) -> int:
    """The size of a regular file. Anything else is refused; opening a pipe could wait for ever."""
    with about(path):
        if os.path.islink(path) and not os.path.exists(path):
            raise BadInput(f"a link to {os.readlink(path)}, which leads to no file")
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadInput("a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        return status.st_size


def map_file(path: Path) -> memoryview:
    """The file's bytes, read only as they are used."""
    if file_size(path) == 0:
        return memoryview(b"")
    with about(path), open(path, "rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def read_struct_file(path: Path) -> bytes:
    size = file_size(path)
    with about(path):
        if size > _SMALL_FILE_BYTES:
            raise BadInput(f"too long at {size} bytes to be a tiling struct")
        return path.read_bytes()


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or that would replace an input."""
    inputs = list(inputs)
    for position, path in enumerate(outputs):
        with about(path):
            for source in inputs:
                if _same_file(path, source):
                    raise BadInput(f"cannot be written, because it is the input {source}")
            if any(_same_file(path, other) for other in outputs[:position]):
                raise BadInput("named for two different outputs")
            if path != STANDARD_OUTPUT:
                _check_writable(path)


def _same_file(first: Path, second: Path) -> bool:
    if "-" in (names := (os.fspath(first), os.fspath(second))):
        return names[0] == names[1]
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _check_writable(path: Path) -> None:
    if os.path.isdir(path):
        raise BadInput("a folder, not a file")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise BadInput("cannot be written: permission denied")
    if _is_stream(path):
        return
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if os.path.lexists(parent))
    if not os.path.isdir(folder):
        raise BadInput(f"cannot be written: {folder} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise BadInput(f"cannot be written: no permission to write in {folder}")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def write_files(contents: Mapping[Path, Content]) -> None:
    """The files appear whole, and all of them or none."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path == STANDARD_OUTPUT:
                continue
            with _writing(path):
                if not _is_stream(path):
                    folder = Path(os.path.realpath(path)).parent
                    folder.mkdir(parents=True, exist_ok=True)
                    drafts[path] = _temporary(folder)
                with open(drafts.get(path, path), "wb") as file:
                    file.writelines(content)
                if os.path.isfile(path):
                    os.chmod(drafts[path], stat.S_IMODE(os.stat(path).st_mode))
        if STANDARD_OUTPUT in contents:  # last, since it cannot be taken back
            sys.stdout.buffer.writelines(contents[STANDARD_OUTPUT])
            sys.stdout.buffer.flush()
        _rename_all(drafts)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                os.unlink(draft)


def _temporary(folder: Path) -> Path:
    return folder / f".ascendrun-{os.urandom(8).hex()}.tmp"


def _rename_all(drafts: Mapping[Path, Path]) -> None:
    """If one rename fails, those before it are undone. A second link to each old file keeps it until the end."""
    with ExitStack() as spares, ExitStack() as undo:
        for path, draft in drafts.items():
            target, spare = os.path.realpath(path), _temporary(draft.parent)
            is_new = not os.path.exists(target)
            spares.callback(spare.unlink, missing_ok=True)
            with suppress(OSError):  # a file system without links cannot bring the old file back
                os.link(target, spare)
                undo.callback(os.replace, spare, target)
            with _writing(path):
                os.replace(draft, target)
            if is_new:
                undo.callback(os.unlink, target)
        undo.pop_all()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {_reason(error)}") from None
