"""`ascendrun run`: a host program in Ascend C or a pyasc script, unchanged."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import make_command
from ascendrun.cli.output.findings import show_answer, show_ending
from ascendrun.cli.output.reply import Reply, Status
from ascendrun.cpp.bridge.link import LastSite
from ascendrun.cpp.building.modes import NO_PORTABILITY
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.device.soc import find_soc
from ascendrun.errors import BadInput
from ascendrun.host.io.files import check_outputs
from ascendrun.project.aclnn.program import build_program
from ascendrun.project.layout import Project
from ascendrun.project.unit_tests.finding import unit_test_among
from ascendrun.runtime import Runtime
from ascendrun.runtime.isolate import Ending, run_in_child

if TYPE_CHECKING:
    from ascendrun.pyasc.script import Script

_PROGRAM_ARGUMENTS = "ascendrun.program_arguments"


def _run(
    reply: Reply,
    files: Sequence[Path],
    defines: Sequence[str],
    include_folders: Sequence[Path],
    forced_includes: Sequence[Path],
    libraries: Sequence[str],
    project_folder: Path | None,
    timeout: float | None,
    **values: Any,
) -> None:
    soc = find_soc(values["soc"])
    reply.facts["soc"] = soc.name
    check_outputs([values["trace"]] if values["trace"] else [], files)
    runtime = Runtime(soc, options.launch_options(values)._replace(host_program=True))
    sources = Sources(files, defines, include_folders, forced_includes=forced_includes, libraries=libraries)
    arguments, script = click.get_current_context().meta[_PROGRAM_ARGUMENTS], None
    stdout = reply.programs_stdout
    reply.summary_to_stderr = True  # stdout is the program's
    start = _gdb(files, timeout) if values["gdb"] else run_in_child
    main: Callable[[], object]
    if _has_script(files):
        main = script = _script(sources, project_folder, arguments, runtime)
    else:
        project = _project(sources, project_folder)
        if project and (test := unit_test_among(project, files)):
            from ascendrun.cli.unit_test import run_unit_test

            ordered = sources._replace(files=[test, *(file for file in files if file != test)])
            return run_unit_test(reply, project, ordered, arguments, runtime, timeout, stdout, start)
        program = build_program(sources, soc, project)
        if program.built.is_cpu_debug and runtime.options.portable:
            reply.say("note", NO_PORTABILITY, "yellow", important=True)
        main = partial(program.run, [files[0].stem, *arguments], runtime)
    ending = start(main, LastSite.shared(), timeout=timeout, stdout=stdout, report=runtime.report)

    if script and script.last_chip:
        reply.facts["soc"] = script.last_chip
    elif script and ending.status == 0:
        reply.say("note", "the script launched no kernel; run a file of tests with pytest --ascendrun", "yellow")
    reply.facts["program_status"] = ending.status
    if ending.status:
        reply.status = Status.MISMATCH
        reply.say("exit", f"the program ended with status {ending.status}", "red", important=True)
    show_ending(reply, ending.report, ending.error, runtime.options)
    show_answer(reply, ending.report)


def _has_script(files: Sequence[Path]) -> bool:
    return any(file.suffix.lower() == ".py" for file in files)


def _gdb(files: Sequence[Path], timeout: float | None) -> Callable[..., Ending]:
    from ascendrun.cpp.debugger.session import under_gdb

    if _has_script(files):
        raise BadInput("--gdb is for C++, and a pyasc script has none; call breakpoint() in it")
    return click.get_current_context().with_resource(under_gdb(timeout))


def _project(sources: Sources, folder: Path | None) -> Project | None:
    """The one that is named, or else the one around the first file that lies in one."""
    if folder:
        return Project.at(folder, sources.defines, sources.include_folders)
    found = next(filter(None, map(Project.around, sources.files)), None)
    return found and Project(found.folder, sources.defines, sources.include_folders)


def _script(sources: Sources, project: Path | None, arguments: Sequence[str], runtime: Runtime) -> "Script":
    from ascendrun.pyasc.script import Script

    if len(sources.files) > 1 or sources.defines or sources.include_folders:
        raise BadInput("a pyasc script runs alone, without -D or -I; put its own arguments after --")
    if project or sources.forced_includes or sources.libraries:
        raise BadInput("--project, --include and -l are for C++; put a pyasc script's own arguments after --")
    return Script(sources.files[0], arguments, runtime)


class _RunCommand(click.Command):
    """What follows `--` belongs to the program. click would add it to the files."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROGRAM_ARGUMENTS] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


COMMAND = make_command(
    "run",
    _run,
    [
        click.Argument(["files"], nargs=-1, required=True, type=options.PATH, metavar="FILE..."),
        options.DEFINES,
        options.INCLUDE_FOLDERS,
        click.Option(
            ["--include", "forced_includes"],
            multiple=True,
            type=options.PATH,
            metavar="FILE",
            help="Read this header before each source. Repeatable.",
        ),
        click.Option(
            ["-l", "libraries"], multiple=True, metavar="LIBRARY", help="Link a library, by name or path. Repeatable."
        ),
        click.Option(
            ["--project", "project_folder"],
            type=options.PATH,
            metavar="PROJECT",
            help="The operator project that the program belongs to. By default, the one that a FILE lies in.",
        ),
        options.TIMEOUT,
        options.GDB,
        options.SOC,
        *options.LAUNCH,
        *options.INQUIRY,
    ],
    help="Run an Ascend C host program with its kernels, or a pyasc script. This executes the code; it is no sandbox.",
    example="run add.asc -D TILE=256 -- input.bin",
    kind=_RunCommand,
)
