"""The Matmul object's C++ face. What its calls do is tested in tests/matmul."""

import pytest

CORNERS = "64 96 32768\n"


@pytest.mark.parametrize(("name", "printed"), [("served", "16 " + CORNERS), ("own", CORNERS), ("fixed", CORNERS)])
def test_a_scene_prints_what_was_worked_out_by_hand(compiler, scene, name, printed):
    result = scene("matmul", name)
    assert (result.printed, result.findings) == (printed, [])


def test_a_result_read_too_early_is_shown_at_the_kernels_lines(scene):
    result = scene("matmul", "too_early", code=3)
    assert result.findings == [("error", "race")]
    assert {"matmul.IterateAll<false>(Global<float>(c));", "Global<float>(c).GetValue(0);"} <= set(result.lines())


def test_a_cube_call_that_only_vector_cores_make_is_reported(scene):
    result = scene("matmul", "wrong_core")
    assert result.findings == [("warning", "illegal-operand")]
    assert result.lines()[0].startswith("Mmad(")


def test_callbacks_are_refused_by_name(scene):
    assert "Matmul object with callbacks" in scene("matmul", "callback", code=4).reply["error"]
