import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

PINNED = "--dtype fp32 --soc 910B1 --scale 2"


@pytest.fixture
def plant(cli):
    cli("new scale")

    def edit(old, new, file="kernel.py"):
        path = Path("scale", file)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return edit


@pytest.mark.parametrize(
    ("old", "new", "size", "code"),
    [
        ("tiling.scale, count", "tiling.scale + (offset >= 512), count", 513, 1),
        ("tiling.scale, count", "tiling.scale + (count == TILE), count", 256, 1),
        ("tiling.scale, count", "tiling.scale, count - (count > 8 and count % 8 == 1)", 9, 3),
        ("    pipe =", "    length > 300 and __import__('os').abort()\n    pipe =", 301, 3),
    ],
)
def test_a_planted_bug_shrinks_to_a_command_that_shows_it(plant, cli_json, process, old, new, size, code):
    plant(old, new)
    failure = cli_json(f"sweep scale {PINNED} --cases 12", code=code)["failures"][0]
    assert (failure["smallest"]["shape"], failure["smallest"]["blocks"]) == ([size], 1)
    process(shlex.join(shlex.split(failure["command"])[1:]), code=-6 if "abort" in new else code)


def test_a_kernel_that_exits_with_0_has_not_passed(plant, cli_json):
    plant("    pipe =", "    raise SystemExit(0)\n    pipe =")
    for words in ("op scale --shape 8 --random 0 --verify", f"sweep scale {PINNED} --cases 1 --blocks 1"):
        [finding] = cli_json(words, code=3)["findings"]
        assert finding["kind"] == "crash" and "SystemExit" in finding["message"]


def test_a_hang_fails_alone(plant, cli_json):
    plant("    pipe =", "    while length == 1: pass\n    pipe =")
    reply = cli_json(f"sweep scale {PINNED} --cases 3 --blocks 1 --timeout 2", code=3)
    assert (reply["passed"], reply["failed"]) == (2, 1) and "timed out" in reply["error"]


def test_shards_make_up_the_sweep(cli_json):
    whole, first, second = (cli_json(f"sweep add --cases 9 --shard {k}")["cases"] for k in ("1/1", "1/2", "2/2"))
    assert (first, second) == (whole[::2], whole[1::2]) and len(whole) == 9


def test_junit_keeps_a_users_text_as_text(plant, cli):
    plant("    pipe =", "    raise ValueError('<b>&]]>\\x1b')\n    pipe =")
    cli(f"sweep scale {PINNED} --cases 2 --junit out.xml", code=3)
    failures = ElementTree.parse("out.xml").findall(".//failure")
    assert len(failures) == 2 and all("<b>&]]>\\x1b" in each.text and len(each) == 0 for each in failures)


@pytest.mark.parametrize("operator", ["add", "celu", "range", "stft"])
def test_built_in_operators_pass(cli_json, operator):
    assert cli_json(f"sweep {operator} --strict --cases 7 --soc 910B1")["passed"] == 7


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("__init__.py", "OPERATOR =", "OTHER =", "defines no OPERATOR"),
        ("__init__.py", '[Input("x")]', '["x"]', "inputs must be a list of Input"),
        ("kernel.py", "TILE = 256", "TILE = = 256", "kernel.py:7: SyntaxError"),
        ("kernel.py", ", tiling: Tiling", "", "kernel takes (x, y), but"),
        ("tiling.py", "case.size, 1)", "case.size, 1) // 0", "tiling.py:14: ZeroDivisionError"),
    ],
)
def test_a_malformed_operator_is_explained(plant, cli, file, old, new, message):
    plant(old, new, file)
    assert message in cli("op scale --shape 8 --random 0", code=2).stderr


def test_a_slip_inside_our_helpers_is_put_at_the_users_line(plant, cli, cli_json):
    plant("    pipe =", "    __import__('ascendrun.ops').ops.round_down(1, 0)\n    pipe =")
    [finding] = cli_json("op scale --shape 8 --random 0", code=3)["findings"]
    assert [Path(each["file"]).name for each in finding["locations"]] == ["kernel.py"]
    plant("ceil_div(size, case.cores)", "ceil_div(size, 0)", "tiling.py")
    assert "tiling.py:15: ZeroDivisionError" in cli("op scale --shape 8 --random 0", code=2).stderr


def test_the_machinery_beside_the_operators_is_no_command(cli):
    assert "choose one of add, celu, range, stft, or" in cli("sweep _spec", code=2).stderr
