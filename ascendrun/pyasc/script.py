"""A pyasc script as the program of `ascendrun run`. It runs in a child process, which it ends."""

import atexit
import gc
import mmap
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ascendrun.device.soc import Soc
from ascendrun.errors import AscendrunError, BadInput, is_debugger_quit
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.report.python_stack import raising_site
from ascendrun.runtime import LaunchFailed, Runtime
from ascendrun.runtime.isolate import end_with_error, record_end

_NAME_BYTES = 64


class Script:
    def __init__(self, path: Path, arguments: Sequence[str], runtime: Runtime) -> None:
        try:
            compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        except (SyntaxError, ValueError) as error:
            raise BadInput(f"{path} is not valid Python: {error}") from None
        self._path, self._arguments, self._runtime = path, arguments, runtime
        self._last_chip = mmap.mmap(-1, _NAME_BYTES)  # shared with the child

    @property
    def last_chip(self) -> str:
        """The chip of the last launch, which the script may have chosen. Empty if it launched nothing."""
        return self._last_chip[:].rstrip(b"\0").decode()

    def _note_launch(self, soc: Soc) -> None:
        self._last_chip[:] = soc.name.encode().ljust(_NAME_BYTES, b"\0")

    def __call__(self) -> NoReturn:
        sys.argv = [str(self._path), *self._arguments]
        sys.path.insert(0, str(self._path.resolve().parent))
        atexit._clear()  # the parent's
        with pyasc_session(self._runtime) as session:
            session.on_launch = self._note_launch
            try:
                status = self._run()
            except AscendrunError as error:
                _shut_down()
                end_with_error(self._adopted(error) if isinstance(error, LaunchFailed) else _with_line(error))
            _shut_down()
            record_end()
            os._exit(status)

    def _adopted(self, failure: LaunchFailed) -> AscendrunError:
        """A script may launch through the library too, on a device that has a report of its own."""
        report = self._runtime.report
        failure.copy_findings_to(report)
        return failure if report.failed else AscendrunError(str(failure))

    def _run(self) -> int:
        """The status that Python itself would give."""
        try:
            # Absolute, so that findings can quote it after the script has changed its working folder.
            runpy.run_path(os.path.abspath(self._path), run_name="__main__")
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return (request.code or 0) & 0xFF
            print(request.code, file=sys.stderr)
            return 1
        except AscendrunError:
            raise
        except BaseException as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
                frames = frames.tb_next
            if not is_debugger_quit(error):
                traceback.print_exception(type(error), error, frames)
            return 1
        return 0


def _with_line(error: AscendrunError) -> AscendrunError:
    file, line, _ = raising_site(error.__traceback__).innermost
    return BadInput(f"{file}:{line}: {error}") if type(error) is BadInput and line else error


def _shut_down() -> None:
    """What the interpreter does at its end, which a forked child skips."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    gc.collect()  # closes the files that the script left open
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
