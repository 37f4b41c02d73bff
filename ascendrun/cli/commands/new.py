"""`ascendrun new`: a working operator to start from."""

import shlex
from pathlib import Path

import click

from ascendrun.cli import options
from ascendrun.cli.command import make_command
from ascendrun.cli.output.reply import Reply
from ascendrun.host.scaffold import write_operator
from ascendrun.ops._loading.registry import operator_names


def _new(reply: Reply, folder: Path, cpp: bool, project: bool) -> None:
    reply.owes_files = True
    paths = write_operator(folder, "project" if project else "cpp" if cpp else "python")
    reply.owes_files = False
    reply.facts.update(operator=folder.name, files=paths)
    reply.say("wrote", ", ".join(map(str, paths)))
    path = shlex.quote(f"./{folder}" if str(folder) in operator_names() else str(folder))
    reply.say("next", f"ascendrun op {path} --shape 1000 --random 0 --verify")
    reply.say("", f"ascendrun sweep {path} --strict")
    reply.say("", f"pytest {path}")


COMMAND = make_command(
    "new",
    _new,
    [
        click.Argument(["folder"], type=options.PATH, metavar="NAME"),
        click.Option(["--cpp"], is_flag=True, help="Write the kernel in Ascend C instead of Python."),
        click.Option(["--project"], is_flag=True, help="Write an operator project, with op_host/ and op_kernel/."),
    ],
    help="Write a small working operator, with a test, in the folder NAME.",
    example="new my_op --cpp",
)
