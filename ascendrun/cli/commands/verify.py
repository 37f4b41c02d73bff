"""`ascendrun verify`: compare two tensor files."""

from pathlib import Path

import click

from ascendrun import dtypes
from ascendrun.cli import options
from ascendrun.cli.command import make_command
from ascendrun.cli.output.reply import Reply
from ascendrun.cli.output.summary import show_comparison
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.host.compare import compare
from ascendrun.host.io.tensor_files import TypeClaim, open_tensor, settle_type, untyped
from ascendrun.ops import Tolerance, default_tolerance


def _verify(
    reply: Reply,
    output: Path,
    golden: Path,
    dtype: DType | None,
    rtol: float | None,
    atol: float | None,
    allow: float,
) -> None:
    if allow > 1:
        raise BadInput(f"--allow is a fraction from 0 to 1, not {allow:g}")
    files = [open_tensor(output), open_tensor(golden)]
    claim = settle_type([TypeClaim(dtype, "--dtype") if dtype else None], files)
    if claim is None:
        raise untyped(files[0])
    actual, expected = (file.as_type(claim) for file in files)
    usual = default_tolerance(claim.dtype)
    tolerance = Tolerance(usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol)
    reply.facts["output"] = {"path": output, "dtype": claim.dtype.short_name, "shape": actual.shape}
    show_comparison(reply, compare(actual, expected, tolerance, allow), str(golden))


COMMAND = make_command(
    "verify",
    _verify,
    [
        click.Argument(["output"], type=options.PATH),
        click.Argument(["golden"], type=options.PATH),
        click.Option(
            ["--dtype"],
            type=options.DTypeChoice([dtype.short_name for dtype in dtypes.ALL if dtype is not dtypes.int4]),
            help="Element type, if both files are raw.",
        ),
        click.Option(["--rtol"], type=options.non_negative, metavar="R", help="Relative tolerance."),
        click.Option(["--atol"], type=options.non_negative, metavar="A", help="Absolute tolerance."),
        click.Option(
            ["--allow"],
            type=options.non_negative,
            default=0.0,
            metavar="FRACTION",
            help="Share of the elements that may fail. By default none.",
        ),
    ],
    help="Compare an output with a golden, and show where they differ.\n\n"
    "An element passes if |output - golden| <= A + R * |golden|. By default both are 2^-13 for fp32, "
    "2^-10 for fp16, 2^-7 for bf16 and 0 for integers. NaN equals NaN.",
    example="verify output/output.bin output/golden.bin --dtype bf16",
)
