"""The protocol on the vendor's UnitFlag page."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.dtypes import float16, float32
from tests.harness import Output, launch, marked_lines, sync
from tests.isa.cube.pieces import P, on_cube, settle, tensor

SIDE = 32


class Cube:
    """Each product is 16 throughout."""

    def __init__(self, out):
        self.out, self.c = out, tensor(float32, P.CO1)
        self.a, self.b = tensor(float16, P.A2), tensor(float16, P.B2)
        for operand in (self.a, self.b):
            asc.fill(operand, asc.InitConstValueParams(1, 4, 0, 1))
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        sync(asc.HardEvent.MTE1_M)

    def mmad(self, flag, starts=True, m=SIDE):
        asc.mmad(self.c, self.a, self.b, asc.MmadParams(m, SIDE, 16, flag, cmatrix_init_val=starts))  # mmad

    def fixpipe(self, flag, first=0, n=SIDE, m=SIDE, height=SIDE):
        params = asc.FixpipeParamsV220(n, m, height, SIDE, unit_flag=flag)
        asc.fixpipe(self.out[first:], self.c[first * height :], params)  # fixpipe

    def copy(self, flag):
        params = asc.DataCopyCO12DstParams(SIDE, SIDE, SIDE, SIDE, nz2nd_en=True, unit_flag=flag)
        asc.data_copy(self.out, self.c, params)

    def barrier(self):
        asc.pipe_barrier(asc.PipeID.PIPE_M)

    def clear(self):
        asc.set_fix_pipe_config(self.c, True)


def play(script, **options):
    return on_cube(lambda out: script(Cube(out)), Output(float32, SIDE * SIDE), **options)


@pytest.mark.parametrize(
    ("script", "value"),
    [
        (lambda c: [c.mmad(2), c.barrier(), c.mmad(3, False), c.fixpipe(3)], 32),
        (lambda c: [c.mmad(3), c.copy(3)], 16),
        (lambda c: [c.mmad(3), c.fixpipe(3, 0, 16), c.fixpipe(3, 16, 16), c.mmad(3), c.fixpipe(3)], 16),
        (lambda c: [c.mmad(3), c.fixpipe(2), c.fixpipe(3), c.mmad(3, False), c.fixpipe(3)], 32),
        (lambda c: [c.mmad(3), c.fixpipe(2), c.clear(), c.mmad(3, False), c.fixpipe(3)], 32),
        (lambda c: [c.mmad(3, m=20), c.fixpipe(3, m=20), c.mmad(3), c.fixpipe(3)], 16),
        (lambda c: [c.mmad(3, m=1), c.fixpipe(3, m=1, height=16), c.mmad(3), c.fixpipe(3)], 16),
        (lambda c: [c.mmad(3), c.fixpipe(3), c.mmad(2), c.barrier(), c.mmad(0, False), settle(), c.fixpipe(0)], 32),
    ],
    ids=["k-loop", "copy", "halves", "read-twice", "cleared", "ragged", "one-row", "then-plain"],
)
@pytest.mark.parametrize("shortcuts", [True, False])
def test_flags_that_pair_up_need_no_event(script, value, shortcuts):
    outcome = play(script, shortcuts=shortcuts)
    assert outcome.findings == []
    assert set(outcome.outputs[0]) == {value}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (lambda c: [c.mmad(2), c.fixpipe(3)], "Fixpipe with unitFlag 3 waits for L0C bytes 0:512 and 7 more"),
        (lambda c: [c.mmad(0), settle(), c.copy(2)], "Fixpipe with unitFlag 2 waits"),
        (lambda c: [c.mmad(3), c.fixpipe(3), c.fixpipe(3)], "no earlier Mmad has left full"),
        (lambda c: [c.mmad(3), c.clear(), c.fixpipe(3)], "no earlier Mmad has left full"),
        (lambda c: [c.mmad(3), c.barrier(), c.mmad(3, False)], "Mmad with unitFlag 3 waits"),
        (lambda c: [c.mmad(3), c.fixpipe(2), c.mmad(2)], "Mmad with unitFlag 2 waits"),
        (lambda c: [c.mmad(3), c.fixpipe(3, 0, 16), c.mmad(3)], "waits for L0C bytes 2048:2560 and 3 more"),
    ],
)
@pytest.mark.parametrize("check", [True, False])
def test_a_wait_that_nothing_ends_is_a_deadlock(script, words, check):
    outcome = play(script, check=check)
    assert outcome.kinds == ["deadlock"]
    assert words in outcome.findings[0].message


def test_blocks_left_full_disturb_the_next_kernel():
    (finding,) = play(lambda c: [c.mmad(3), settle(), c.fixpipe(0)]).findings
    assert (finding.kind, finding.severity, marked_lines(finding)) == ("flag", "warning", ["mmad"])


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        (lambda c: [c.mmad(2), c.mmad(3, False), c.fixpipe(3)], {"mmad"}),
        (lambda c: [c.mmad(3), c.fixpipe(0), c.clear()], {"mmad", "fixpipe"}),
        (lambda c: [c.mmad(3), c.fixpipe(3), c.barrier(), c.mmad(0)], {"mmad", "fixpipe"}),
    ],
    ids=["two-small-sums", "plain-move", "plain-mmad"],
)
def test_flags_order_only_a_flagged_mmad_and_a_flagged_move(script, lines):
    outcome = play(script)
    assert set(outcome.kinds) == {"race"}
    assert set(marked_lines(outcome.findings[0])) == lines


def test_a_move_follows_all_that_its_mmad_waited_for():
    def kernel(data):
        asc.data_copy(tensor(float32, P.A1), data, SIDE * SIDE)
        sync(asc.HardEvent.MTE2_MTE1)
        cube = Cube(data)
        cube.mmad(3)
        cube.fixpipe(3)

    assert on_cube(kernel, np.zeros(SIDE * SIDE, np.float32)).findings == []


def test_the_next_mmad_does_not_wait_for_what_the_move_writes():
    def script(c):
        [c.mmad(3), c.fixpipe(3), c.mmad(2), sync(asc.HardEvent.M_MTE2)]
        asc.data_copy(tensor(float32, P.A1), c.out, 8)  # load

    (finding,) = play(script).findings
    assert (finding.kind, marked_lines(finding)) == ("race", ["fixpipe", "load"])


def test_the_vector_cores_of_a_mixed_kernel_wait_for_nothing():
    def kernel(out):
        cube = Cube(out)
        if asc.is_cube_core():
            cube.mmad(3)
        cube.fixpipe(3)

    assert launch(kernel, Output(float32, SIDE * SIDE), kernel_type=asc.KernelType.MIX_AIC_1_2).findings == []
