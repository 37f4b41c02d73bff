"""A kernel that writes to an operator's input is warned of, unless that input is in place or is scratch."""

from pathlib import Path

import pytest

OPERATOR = """\
import numpy as np
from ascendrun import lang as asc
from ascendrun.ops import Input, Kernel, Launch, Operator, Output

@asc.jit
def kernel(x, other, y):
    source, target, spare = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x), target.set_global_buffer(y), spare.set_global_buffer(other)
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 32)
    tile = queue.alloc_tensor(asc.float32)
    asc.data_copy(tile, source, 8)
    queue.enque(tile)
    tile = queue.deque(asc.float32)
    asc.data_copy(target, tile, 8)
    STORE
    queue.free_tensor(tile)

OPERATOR = Operator("copy", kernels=[Kernel(kernel, lambda case: Launch(1))], golden=lambda case, x, *_: x, FORM)
"""
STORE_LINE = OPERATOR.splitlines().index("    STORE") + 1
COPY, SCALAR = "asc.data_copy(spare, tile, 8)", "spare.set_value(3, 1.0)"
PLAIN = 'inputs=[Input("x"), Input("other")]'


def write(store, form):
    Path("copy_op.py").write_text(OPERATOR.replace("STORE", store).replace("FORM", form))
    return "op copy_op.py --shape 8 --random 0"


@pytest.mark.parametrize(("store", "elements"), [(COPY, "other[0:8]"), (SCALAR, "other[3")])
def test_a_store_to_an_input_is_a_warning_at_its_line(cli, cli_json, store, elements):
    command = write(store, PLAIN)
    [finding] = cli_json(command)["findings"]
    assert (finding["kind"], finding["severity"]) == ("input-write", "warning")
    assert elements in finding["message"] and [each["line"] for each in finding["locations"]] == [STORE_LINE]
    cli(f"{command} --strict", code=3)
    cli(f"{command} --strict --ignore input-write")


def test_what_prepare_adds_is_scratch(cli_json):
    form = 'inputs=[Input("x")], prepare=lambda case, x: {"x": x, "other": np.zeros(8, "f")}'
    assert cli_json(write(COPY, form))["findings"] == []


def test_an_in_place_input_may_be_written(cli_json):
    command = write(COPY, f'{PLAIN}, outputs=[Output("y"), Output("other")]')
    Path("copy_op.py").write_text(Path("copy_op.py").read_text().replace("(x, other, y)", "(x, other, y, again)"))
    assert cli_json(command)["findings"] == []
