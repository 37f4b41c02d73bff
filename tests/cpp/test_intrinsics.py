"""Intrinsics and internal functions. The order of their arguments is that of the vendor's dav_c220 headers."""

import pytest

from ascendrun.cpp.generate.thin.form import thin_forms

PRINTS = {
    "under_the_mask": "-1 -1 1 -1 -1 -1 -1 -1 27 -1 33 -1\n7 7 -1\n",
    "strides": "3 19\n",
    "reductions": "2080 6176\n64 -1\n1 9 17\n",
    "casts": "0 1 2 2 2\n1 1 2 2 3\n0 1 1 2 2\n",  # of 0.5, 1, 1.5, 2 and 2.5
    "selection": "2 2 3 4\n",
    "gathers_leave_the_mask": "6 2 -1 -1 -1 -1 -1 -1 1 2 -1\n1 2\n2 4 6\n",
    "plain_offsets": "1.5 2.5\n",
    "internal_forms": "1.5 2.5 -1 -1 -1 -1 -1 -1 -1 4\n1\n9\n",
    "transposed_lists": "1 9 17\n2 10\n",
    "scalar_unit": "3 3 63 10000000002 3f800000\n",
    "operators": "-1 0 -1\n127.5 128\n252 255\n255\n0 2\n2\n",  # the bits of 2.0 are among those of 2.0 and 256.0
    "tensors_by_hand": "11 12\n16 256 1056 992\n",
    "accumulating": "3.5 8 12.5\n",  # -1 + 2x + 2.5x
    "shifts_and_pairs": "3 7\n2 3 4\n1 1 2\n",
    "other_selections": "1 2 1\n1 2 2\n",
    "blocks_and_order": "17 18\n1 2\n32 31\n",
    "internal_copies": "1 2 3 9\n",
    "own_name": "own\n",
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_intrinsic_gives_what_was_worked_out_by_hand(compiler, scene, name):
    result = scene("intrinsics", name)
    assert result.printed == PRINTS[name]
    assert result.findings == []


@pytest.mark.parametrize(("name", "kind"), [("without_a_barrier", "race"), ("past_the_buffer", "out-of-bounds")])
def test_an_intrinsic_is_checked_as_its_call_is(scene, name, kind):
    result = scene("intrinsics", name, code=3)
    assert result.findings == [("error", kind)]
    assert any("vabs(" in line for line in result.lines())


def test_a_preload_is_held_to_the_instruction_cache(scene):
    result = scene("intrinsics", "long_preload")
    assert (result.findings, result.lines()) == ([("warning", "illegal-operand")], ["icache_preload(64);"])


def test_an_argument_that_the_call_cannot_express_is_refused(scene):
    assert "repeat stride above 255" in scene("intrinsics", "long_stride", code=4).reply["error"]


def test_every_thin_form_can_be_declared(compiler, run, write):
    named = "".join(f"[[named::{name}]] " for name in thin_forms())
    assert run(write("named.asc", f'#include "kernel_operator.h"\n{named} int main() {{}}')).reply["status"] == "ok"
