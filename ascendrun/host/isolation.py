"""Running a plan in a child process, so that a C++ kernel that crashes is a finding and not the command's end."""

import ctypes
import faulthandler
import multiprocessing
import os
import signal
from collections.abc import Sequence
from multiprocessing.connection import Connection

from ascendrun.cpp.child import RAW_POINTER_HELP, end_with_parent
from ascendrun.cpp.link import LastSite, record_sites_in
from ascendrun.dtypes import Array
from ascendrun.errors import AscendrunError, Unsupported
from ascendrun.host.execute import Result, execute
from ascendrun.host.plan import Plan
from ascendrun.host.workers import describe_ending
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.runtime import Options, Report


def execute_in_child(plan: Plan, inputs: Sequence[Array], options: Options, stdout: int) -> Result:
    """What the kernel prints goes to the descriptor `stdout`."""
    last_site, parent = LastSite.shared(), os.getpid()

    def portable(report: Report) -> Report:
        plain = Report(strict=options.strict)
        plain.findings, plain.silenced, plain.profile = report.findings, report.silenced, report.profile
        return plain

    def run(pipe: Connection) -> None:
        end_with_parent(parent)
        faulthandler.disable()
        for number in (signal.SIGINT, signal.SIGPIPE):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(stdout, 1)
        record_sites_in(last_site)
        answer: Result | BaseException
        try:
            output, report = execute(plan, inputs, options)
            answer = Result(output, portable(report))
        except (AscendrunError, MemoryError, OSError) as error:
            if isinstance(error, Unsupported) and error.report:
                error.report = portable(error.report)
            answer = error
        ctypes.CDLL(None).fflush(None)
        pipe.send(answer)

    context = multiprocessing.get_context("fork")
    near_end, far_end = context.Pipe(duplex=False)
    child = context.Process(target=run, args=(far_end,), daemon=True)
    child.start()
    far_end.close()
    try:
        answer: Result | BaseException = near_end.recv()
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGPIPE:
            raise BrokenPipeError from None
        report = Report()
        crash = Violation(Kind.CRASH, describe_ending(child.exitcode), RAW_POINTER_HELP)
        report.add(crash, last_site.site, note="the last known line", is_fatal=True)
        return Result(None, report)
    except BaseException:
        child.kill()
        raise
    finally:
        near_end.close()
        child.join()
    if isinstance(answer, BaseException):
        raise answer
    return answer
