"""Running another program, such as the compiler, as a child like any other."""

import os
import signal
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ascendrun.errors import BadInput
from ascendrun.report.findings import Report
from ascendrun.runtime.isolate.child import run_in_child
from ascendrun.runtime.isolate.journal import contents, shared_file
from ascendrun.runtime.isolate.scratch import scratch_folder

# Messages are in English, so that they can be matched, and no debugging data is looked for on a network.
_SETTINGS = {"LC_ALL": "C", "DEBUGINFOD_URLS": ""}


class Completed(NamedTuple):
    succeeded: bool
    output: bytes
    messages: str


def run_command(words: Sequence[str], stdin: bytes = b"") -> Completed:
    """Its temporary files go with it, however it ends."""
    with scratch_folder() as scratch, shared_file() as given, shared_file() as output, shared_file() as messages:
        given.write(stdin)
        given.seek(0)

        def become_command() -> NoReturn:
            os.dup2(given.fileno(), 0)
            os.dup2(messages.fileno(), 2)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores it
            try:
                os.execvpe(words[0], list(words), os.environ | _SETTINGS | {"TMPDIR": str(scratch)})
            except OSError as error:
                raise BadInput(f"cannot run {words[0]}: {str(error.strerror).lower()}") from None

        ending = run_in_child(become_command, stdout=output.fileno(), report=Report())
        if ending.error:
            raise ending.error
        crashes = "".join(f"{words[0]}: error: {finding.message}\n" for finding in ending.report.findings)
        return Completed(ending.status == 0, contents(output), os.fsdecode(contents(messages)) + crashes)
