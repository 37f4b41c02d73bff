"""Overloads, scratch and overlap rules, which all library calls share."""

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.declare.table import CALLS, load_families
from tests.harness import Output, in_ub, launch, scratch, try_in_ub

RAMP = np.linspace(-2, 2, 128, dtype=np.float32)
GROWN = np.exp(2 * RAMP.astype(np.float64)).astype(np.float32)
TANH = (GROWN - 1) / (GROWN + 1)
BLANK = np.full(128, 7, np.float32)
UB_BYTES = 192 * 1024


def temp(size):
    return scratch(asc.uint8, size)


def verdicts(outcome):
    return [(finding.kind, finding.severity) for finding in outcome.findings]


@pytest.mark.parametrize(
    ("call", "count"),
    [
        (lambda dst, src: asc.tanh(dst, src), 128),
        (lambda dst, src: asc.tanh(dst, src, 70), 70),
        (lambda dst, src: asc.tanh(dst, src, 0), 0),
        (lambda dst, src: asc.tanh(dst, src, temp(256)), 128),
        (lambda dst, src: asc.tanh(dst, src, temp(256), 70), 70),
        (lambda dst, src: asc.tanh(dst, src, count=70, temp_buffer=temp(256), is_reuse_source=True), 70),
    ],
)
def test_each_form_touches_exactly_its_count(call, count):
    dst, src = in_ub(call, BLANK, RAMP)
    assert dst.tolist() == [*TANH[:count], *BLANK[count:]]
    assert src.tolist() == RAMP.tolist()


def test_scratch_is_spoiled_up_to_the_maximum_and_no_further():
    outcome = try_in_ub(lambda dst, src, given: asc.tanh(dst, src, given), BLANK, RAMP, np.zeros(1024, np.uint8))
    assert outcome.kinds == ["undefined"]
    assert "Tanh" in outcome.findings[0].message
    assert np.flatnonzero(outcome.outputs[2]).tolist() == list(range(512))


def test_a_small_scratch_tensor_is_a_capacity_finding():
    (finding,) = try_in_ub(lambda dst, src: asc.sin(dst, src, temp(352)), BLANK, RAMP).findings
    assert (finding.kind, finding.severity) == ("capacity", "error")
    assert "384" in finding.message
    assert "352" in finding.message


@pytest.mark.parametrize(("left", "kinds"), [(384, []), (352, ["capacity"])])
def test_hidden_scratch_comes_from_what_the_pipe_leaves(left, kinds):
    def body(dst, src):
        temp(UB_BYTES - 128 - 1024 - left)
        asc.sin(dst, src)

    outcome = try_in_ub(body, BLANK, RAMP)
    assert outcome.kinds == kinds
    assert all("384" in finding.message and "352" in finding.message for finding in outcome.findings)


def test_hidden_scratch_moves_when_more_buffers_are_set_up():
    def body(dst, src):
        asc.tanh(dst, src, 128)
        later = scratch(asc.float32, 128)
        asc.adds(later, src, 0, 128)
        asc.tanh(dst, src, 128)
        asc.add(dst, dst, later, 128)

    assert in_ub(body, BLANK, RAMP)[0].tolist() == (TANH + RAMP).tolist()


def test_a_repeated_call_notices_that_ub_has_filled_up():
    def body(dst, src):
        asc.tanh(dst, src, 128)
        temp(UB_BYTES - 1024 - 128)
        asc.tanh(dst, src, 128)

    assert try_in_ub(body, BLANK, RAMP).kinds == ["capacity"]


@pytest.mark.parametrize(("dtype", "kinds"), [(np.float32, ["undefined"]), (np.float16, [])])
def test_reusing_the_source_spoils_it_for_floats_only(dtype, kinds):
    outcome = try_in_ub(lambda d, s: asc.sin(d, s, is_reuse_source=True), BLANK.astype(dtype), RAMP.astype(dtype))
    assert outcome.kinds == kinds
    np.testing.assert_allclose(outcome.outputs[0], np.sin(RAMP), atol=1e-3)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: asc.tanh(x, x, 64), [("overlap", "warning")]),
        (lambda x: asc.sin(x, x, 64, is_reuse_source=True), [("overlap", "error")]),
        (lambda x: asc.adv_axpy(x, x, 2, temp(32), 64), [("overlap", "warning")]),
        (lambda x: asc.tanh(x[8:], x, 64), [("overlap", "error")]),
        (lambda x: asc.gelu(x[8:], x, 64), [("overlap", "error")]),
        (lambda x: asc.tanh(x[64:], x, 64), []),
        (lambda x: asc.gelu(x, x, 64), []),
        (lambda x: asc.trunc(x, x, 64), []),
    ],
)
def test_overlap_of_source_and_destination(call, expected):
    assert verdicts(try_in_ub(call, RAMP)) == expected


def test_scratch_must_not_overlap_an_operand():
    outcome = try_in_ub(lambda dst, src: asc.tanh(dst, src, dst.reinterpret_cast(asc.uint8)), BLANK, RAMP)
    assert verdicts(outcome)[0] == ("overlap", "error")


def test_a_call_leaves_the_mask_full():
    def body(dst, src):
        asc.adds(dst, src, 0, 3, 1, asc.UnaryRepeatParams())
        asc.tanh(dst, src, 8)
        asc.adds(dst, src, 0, 3, 1, asc.UnaryRepeatParams(), is_set_mask=False)

    assert in_ub(body, BLANK, RAMP)[0].tolist() == [*RAMP[:64], *BLANK[64:]]


def test_padding_that_is_computed_but_not_stored_is_silent():
    def kernel(x, y):
        asc.TPipe()
        src, dst, size = scratch(asc.float32, 64), scratch(asc.float32, 64), asc.DataCopyExtParams(1, 37 * 4)
        asc.data_copy_pad(src, x, size, asc.DataCopyPadExtParams(asc.float32))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.lgamma(dst, src, 64)
        asc.tanh(dst, src)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy_pad(y, dst, size)

    outcome = launch(kernel, RAMP[:37], Output(asc.float32, 37))
    assert outcome.findings == []
    assert outcome.outputs[0].tolist() == TANH[:37].tolist()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (
            lambda d, s: asc.tanh(d.reinterpret_cast(asc.int32), s.reinterpret_cast(asc.int32)),
            "illegal-operand",
            "int32",
        ),
        (lambda d, s: asc.tanh(d, s, scratch(asc.float32, 64)), "illegal-operand", "uint8"),
        (lambda d, s: asc.floor(d, s), "illegal-operand", "no form"),
        (lambda d, s: asc.fmod(d, s[64:], s), "illegal-operand", "64 and 128"),
        (lambda d, s: asc.floor(d, s[64:], 72), "out-of-bounds", "Floor"),
    ],
)
def test_refusals(call, kind, words):
    finding = try_in_ub(call, BLANK, RAMP).findings[0]
    assert finding.kind == kind
    assert words in finding.message


def test_a_second_template_argument_of_a_counted_exp_can_only_be_the_taylor_level():
    load_families()
    counted = [o for name in ("exp", "adv_exp") for o in CALLS[name].overloads if o.params[2].name == "count"]
    assert [[each.name for each in overload.template[1:2]] for overload in counted] == [[], ["taylorExpandLevel"]]
