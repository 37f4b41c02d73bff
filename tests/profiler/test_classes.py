"""Every class of work that the instruction table names has a cost."""

import ast
import re
from pathlib import Path

import pytest

from ascendrun import device
from ascendrun import lang as asc
from ascendrun.cpp.generate.source import table_names
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import V
from ascendrun.device.steps.step import Step, fill
from ascendrun.errors import Unsupported
from ascendrun.profiler.costs.cycles import CLASSES
from ascendrun.profiler.costs.library_calls import COUNTED
from tests.harness import launch
from tests.profiler.kernels import ub


def cost_expressions():
    """All that is given for a parameter named `cost`: by keyword, by position or as its default."""
    paths = Path(device.__file__).parent.rglob("*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    positions = {}
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        names = [arg.arg for arg in function.args.args if arg.arg != "self"]
        if "cost" in names:
            positions.setdefault(function.name, set()).add(names.index("cost"))
        defaults = [*zip(names[::-1], function.args.defaults[::-1], strict=False)]
        defaults += zip([arg.arg for arg in function.args.kwonlyargs], function.args.kw_defaults, strict=True)
        yield from (value for name, value in defaults if name == "cost" and value)
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        yield from (keyword.value for keyword in call.keywords if keyword.arg == "cost")
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        yield from (call.args[at] for at in positions.get(name, ()) if at < len(call.args))


def patterns(node):
    if isinstance(node, ast.IfExp):
        return patterns(node.body) + patterns(node.orelse)
    if isinstance(node, ast.JoinedStr):
        return ["".join(part.value if isinstance(part, ast.Constant) else r"\w+" for part in node.values)]
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def test_every_class_in_the_table_has_a_cost():
    named = {pattern for node in cost_expressions() for pattern in patterns(node)}
    assert {"simple", "reduce block", "multiply-add", r"library \w+", r"feed \w+"} <= named
    classes = {*CLASSES, "library Tanh"}
    assert [pattern for pattern in named if not any(re.fullmatch(pattern, known) for known in classes)] == []


def test_every_type_that_the_cube_takes_has_a_cost():
    from ascendrun.device.isa.cube.mmad import ACCUMULATOR

    assert {f"mmad {dtype.name}" for dtype in ACCUMULATOR} <= CLASSES


@pytest.mark.parametrize("cost", ["teleport", ""])
def test_an_unknown_class_fails_by_name(cost):
    def kernel():
        running_core().run_once("Novelty", Step(V, fill(ub(0, 8).span(8), 0), cost=cost, repeats=1))

    with pytest.raises(Unsupported, match="no cost for Novelty"):
        launch(kernel, profile=True)


def test_a_library_call_costs_what_its_formula_does_in_basic_calls():
    def profile(kernel):
        return launch(kernel, profile=True).report.profile

    def by_library():
        asc.duplicate(x := ub(0, 2048), 1.0, 2048)
        asc.silu(ub(8448, 2048), x, 2048)

    def by_hand():
        asc.duplicate(x := ub(0, 2048), 1.0, 2048)
        asc.muls(y := ub(8448, 2048), x, -1.0, 2048)
        asc.exp(y, y, 2048)
        asc.adds(y, y, 1.0, 2048)
        asc.div(y, x, y, 2048)

    assert profile(by_library).notes == {}
    whole, parts = profile(by_library), profile(by_hand)
    conflict_us = sum(line.conflict_us for line in parts.lines.values())
    assert whole.kinds["aiv"].busy_us[V] == pytest.approx(parts.kinds["aiv"].busy_us[V] - conflict_us)


def test_a_library_call_that_was_not_counted_is_marked_as_a_guess():
    def kernel():
        asc.reduce_xor_sum(
            ub(0, 64, asc.int16), ub(256, 64, asc.int16), ub(512, 64, asc.int16), ub(4096, 4096, asc.uint8), 64
        )

    assert "nominal cost" in "".join(launch(kernel, profile=True, check=False).report.profile.notes)


def test_every_counted_name_is_a_library_calls():
    assert COUNTED.keys() <= table_names()
