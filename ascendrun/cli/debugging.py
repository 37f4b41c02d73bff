"""`op --gdb`. The whole command moves into the debugged child, so that one session sees the tiling and the kernel."""

from collections.abc import Callable, Mapping
from typing import Any

from ascendrun.cli import options
from ascendrun.cli.operator_options import settings
from ascendrun.cli.output.findings import show_ending
from ascendrun.cli.output.reply import Reply
from ascendrun.cpp.bridge.link import LastSite
from ascendrun.cpp.debugger.session import under_gdb
from ascendrun.errors import AscendrunError, BadInput
from ascendrun.host.settings import choose_kernel
from ascendrun.ops import Operator


def run_under_gdb(command: Callable[[], None], operator: Operator, reply: Reply, values: Mapping[str, Any]) -> None:
    if not choose_kernel(operator, settings(operator, values)).entry.is_native:
        raise BadInput(f"--gdb is for C++, and this kernel of {operator.name} is Python; call breakpoint() in it")

    def work() -> tuple[Reply, Exception | None]:
        reply.is_under_gdb = True
        try:
            command()
        except (AscendrunError, OSError) as error:
            return reply, error
        return reply, None

    with under_gdb(values.get("timeout")) as start:
        ending = start(work, LastSite.shared(), stdout=reply.programs_stdout)
    if ending.value is None:
        return show_ending(reply, ending.report, ending.error, options.launch_options(values))
    told, error = ending.value
    vars(reply).update(vars(told))
    if error:
        raise error
