"""Operators unlike Add get their commands from the same form."""

import struct
from pathlib import Path

import numpy as np
import pytest

import ascendrun
from ascendrun import lang as asc
from ascendrun.cli import app, command
from ascendrun.errors import BadInput, Unsupported
from ascendrun.ops import Attribute, Export, Input, Kernel, Launch, Operator, Tensor


def add_block(z, x, y, count=8):
    """z = x + y on `count` floats, in a buffer of 8."""
    pipe, queue, result = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 2, 32)
    pipe.init_buffer(result, 1, 32)
    for address in (x, y):
        source, local = asc.GlobalTensor(), queue.alloc_tensor(asc.float32)
        source.set_global_buffer(address)
        asc.data_copy(local, source, count)
        queue.enque(local)
    a, b, total = queue.deque(asc.float32), queue.deque(asc.float32), result.alloc_tensor(asc.float32)
    asc.add(total, a, b, count)
    result.enque(total)
    queue.free_tensor(a)
    queue.free_tensor(b)
    target, total = asc.GlobalTensor(), result.deque(asc.float32)
    target.set_global_buffer(z)
    asc.data_copy(target, total, count)
    result.free_tensor(total)


@asc.jit
def double(x, z):
    offset = 8 * asc.get_block_idx()
    add_block(z + offset, x + offset, x + offset)


@asc.jit
def shift(x, table, z, workspace, last):
    """The first launch leaves x + table in the workspace; the second adds the table again."""
    scratch = workspace.view(asc.float32)
    add_block(*((z, scratch) if last else (scratch, x)), table)


DOUBLE = Operator(
    "double", [Input("x")], [Kernel(double, lambda case: Launch(-(-case.size // 8)))], lambda case, x: 2 * x
)


def table(case):
    by = case.attrs.by
    return (np.full(8, {"one": 1, "ten": 10}[by]) if isinstance(by, str) else by).astype(np.float32)


def read_text(path):
    if not path.read_text().strip():
        raise BadInput("holds no numbers")
    return np.loadtxt(path, np.float32), {"origin": "text"}


SHIFT = Operator(
    "shift",
    [Input("x", readers={".txt": read_text})],
    [Kernel(shift, lambda case: [Launch(1, None, 32, (last,)) for last in (False, True)])],
    lambda case, x: x + table(case) + table(case),
    attributes=[Attribute("by", "one", choices=("one", "ten"), or_tensor=True), Attribute("loud", False)],
    prepare=lambda case, x: {"x": x, "table": table(case)},
    summary=lambda case: f"from {case.metadata.get('origin', 'binary')}, loud {case.attrs.loud}",
    exports=[Export("top", lambda case, output, path: f"{output.max():g}".encode())],
)
FILL = Operator(
    "fill",
    [],
    [Kernel(double, lambda case: Launch(case.attrs.rows))],
    lambda case: np.full(8 * case.attrs.rows, 2 * case.attrs.half),
    attributes=[
        Attribute("half", kind=float, required=True, file="input_half"),
        Attribute("rows", 2, maximum=9),
    ],
    output=lambda case: Tensor(asc.float32, (case.attrs.rows, 8)),
    prepare=lambda case: {"half": np.full(8 * case.attrs.rows, case.attrs.half, np.float32)},
)


def raising(error):
    def tiling(case):
        raise error

    return DOUBLE._replace(kernels=[Kernel(double, tiling)])


@asc.jit
def interrupted(x, z):
    raise KeyboardInterrupt


@asc.jit
def crashing(x, z):
    return 1 // asc.get_block_idx()


OPERATORS = {
    "crashing": DOUBLE._replace(kernels=[Kernel(crashing, lambda case: Launch(1))]),
    "double": DOUBLE,
    "shift": SHIFT,
    "fill": FILL,
    "wrong": DOUBLE._replace(golden=lambda case, x: 3 * x),
    "overrun": DOUBLE._replace(kernels=[Kernel(double, lambda case: Launch(4))], golden=lambda case, x: 3 * x),
    "unsupported": raising(Unsupported("Matmul is not simulated")),
    "interrupted": DOUBLE._replace(kernels=[Kernel(interrupted, lambda case: Launch(1))]),
}


@pytest.fixture(autouse=True)
def operators(monkeypatch, workdir):
    for module in (app, command):
        monkeypatch.setattr(module, "operator_names", lambda: list(OPERATORS))
        monkeypatch.setattr(module, "find_operator", OPERATORS.get)
    np.arange(8, dtype=np.float32).tofile("x.bin")


def output():
    return np.fromfile("output/output.bin", np.float32).tolist()


def test_four_fields_are_enough(cli, cli_json):
    cli("gen double d --shape 3,8")
    cli("double d/input --strict --golden d/output/golden.bin")
    cli("double x.bin --verify")
    assert output() == [0, 2, 4, 6, 8, 10, 12, 14]
    assert cli_json("tiling double --shape 24")["blocks"] == 3
    assert "no tiling struct" in cli("tiling double --shape 8 --save t.bin", code=2).stderr


def test_readers_workspace_launches_summary_and_exports(cli):
    Path("x.txt").write_text("1 2 3 4 5 6 7 8")
    summary = cli("shift x.txt --by ten --loud --top top.txt --verify --strict").stdout
    assert output() == [21, 22, 23, 24, 25, 26, 27, 28]
    assert "2 launches" in summary and "from text, loud True" in summary
    assert Path("top.txt").read_text() == "28"
    Path("x.txt").write_text("")
    assert "x.txt: holds no numbers" in cli("shift x.txt", code=2).stderr
    assert "unknown kind of file" in cli("double top.txt", code=2).stderr


def test_an_attribute_from_a_tensor_file(cli):
    cli("shift x.bin --by x.bin --verify")
    assert output() == [0, 3, 6, 9, 12, 15, 18, 21]
    assert "neither a file nor one, ten" in cli("shift x.bin --by two", code=2).stderr


def test_no_input_tensor(cli):
    cli("fill --half 1.5 --rows 1 --verify")
    assert output() == [3] * 8
    assert "or give --half" in cli("fill", code=2).stderr
    assert "--half is required" in cli("tiling fill", code=2).stderr
    assert "at most 9" in cli("fill --half 1 --rows 10", code=2).stderr
    cli("gen fill . --half 4")
    assert Path("input/input_half.bin").read_bytes() == struct.pack("<f", 4)
    cli("fill --golden output/golden.bin")
    assert output() == [8] * 16


def test_verify_can_fail(cli):
    assert "7 of 8 elements differ" in cli("wrong x.bin --verify", code=1).stdout


def test_a_finding_wins_over_a_mismatch_and_the_output_is_written(cli):
    result = cli("overrun x.bin --verify", code=3)
    assert "error[out-of-bounds]" in result.stderr and "asc.data_copy(local, source, count)" in result.stderr
    assert "mismatch" in result.stdout
    assert output() == [0, 2, 4, 6, 8, 10, 12, 14]


def test_a_launch_that_stops_leaves_the_earlier_output(cli, cli_json):
    cli("double x.bin")
    errors = cli("crashing x.bin --verify", code=3).stderr
    assert errors.startswith("error[crash]") and errors.endswith("Nothing was written.\n")
    assert "output" not in cli_json("crashing x.bin --no-check", code=3)
    assert output() == [0, 2, 4, 6, 8, 10, 12, 14]


def test_silenced_findings_are_counted(cli):
    result = cli("overrun x.bin --ignore out-of-bounds")
    assert result.stderr == ""
    assert " silenced" in result.stdout


def test_unsupported(cli_json):
    reply = cli_json("unsupported x.bin", code=4)
    assert (reply["status"], reply["error"]) == ("unsupported", "Matmul is not simulated")


def test_ctrl_c_inside_a_kernel_ends_quietly(cli):
    assert cli("interrupted x.bin", code=130).stderr == ""
    assert not Path("output").exists()


@pytest.mark.parametrize("name", ["attrs", "dtypes"])
def test_an_attribute_keeps_its_keyword(name):
    def factor(case):
        return getattr(case.attrs, name)

    scaled = DOUBLE._replace(attributes=[Attribute(name, 1)], prepare=lambda case, x: {"x": x * factor(case)})
    assert ascendrun.run(scaled, np.ones(8, "f"), **{name: 3}).output.tolist() == [6] * 8
