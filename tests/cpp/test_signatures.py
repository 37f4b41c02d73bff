"""A call answers to the function types and template arguments of the vendor's include/basic_api."""

import pytest


@pytest.mark.parametrize(
    ("name", "printed"),
    [("vendors_types", "8 6\n"), ("earlier_types", "7 6\n"), ("scalars_that_the_vendor_takes", "9 9\n")],
)
def test_a_spelling_that_builds_is_silent(compiler, scene, name, printed):
    result = scene("signatures", name)
    assert (result.printed, result.findings) == (printed, [])


def test_a_scalar_of_another_type_is_converted_and_reported_at_each_line(compiler, scene):
    result = scene("signatures", "scalars_that_it_refuses")
    assert result.printed == "65536 65536\n"  # 2 + 1 + 1, times the upper half of 2.0f
    assert result.findings == [("warning", "portability")] * 4
    assert [result.lines(index)[0][:4] for index in range(4)] == ["Adds", "Axpy", "Aran", "Muls"]
    assert "its tensor is float32 and its scalar is float64" in result.reply["findings"][1]["message"]


def test_the_950_has_overloads_for_any_scalar(scene):
    assert scene("signatures", "scalars_that_it_refuses", "--soc", "Ascend950PR_9589").findings == []


def test_a_flag_that_the_count_form_lacks_is_reported(compiler, scene):
    result = scene("signatures", "surplus_flag")
    assert (result.printed, result.findings) == ("4 4\n", [("warning", "portability")])


def test_an_overload_that_is_not_simulated_is_named(scene):
    assert "DataCopy between two types" in scene("signatures", "overload_not_simulated", code=4).reply["error"]


def test_a_simulated_overload_wins_over_one_that_is_only_named(run, write):
    tensors = "LocalTensor<int8_t> y(TPosition::VECCALC, 0, 64); LocalTensor<half> x(TPosition::VECCALC, 256, 64);"
    body = f"""TPipe pipe; {tensors} LocalTensor<uint8_t> scratch(TPosition::VECCALC, 1024, 4096);
        Duplicate(x, half(3), 64); PipeBarrier<PIPE_ALL>(); AscendQuant(y, x, scratch, 2.0f, 1.0f, 64);
        PipeBarrier<PIPE_ALL>(); printf("%d", y.GetValue(0)); AscendQuant<int8_t, half>(y, x, 2.0f, 1.0f);"""
    source = f'#include "kernel_operator.h"\nusing namespace AscendC;\n__global__ __vector__ void k() {{ {body} }}'
    result = run(write("k.asc", source + "int main() { k<<<1>>>(); }"), "--soc", "Ascend950PR_9589", code=4)
    assert result.printed == "7"
    assert "AscendQuant with the type of its result" in result.reply["error"]
