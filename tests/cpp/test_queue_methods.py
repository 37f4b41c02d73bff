"""The C++ face of pipes, queues, buffers and pools. Expected values are read from the vendor's source for A2."""

import pytest


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("handles", "1 64 128 1 32 1 0 2\n0 0 1 64\n"),
        ("addresses", "4096:32 1024:16 256:8 6\n"),
        ("configs", "2\n"),
        ("tscm", f"{511 * 1024} 3\n"),
        ("in_place", "0 96\n"),
        ("pool_scopes", "2\n"),
        ("unused", "1 1\n"),
        ("null_pointers", "1 16 1\n"),
    ],
)
def test_what_a_scene_prints(compiler, scene, name, printed):
    outcome = scene("queues", name)
    assert (outcome.findings, outcome.printed) == ([], printed)


@pytest.mark.parametrize(
    ("name", "words", "line"),
    [
        ("config_disagrees", "bufferNumber 2, and InitBuffer gives 1", "InitBuffer(configured"),
        ("null_pipe_is_used", "has made none", "use == 1"),
        ("unbacked_in_a_call", "TBuf of this tensor has no memory", "use == 2"),
        ("unbacked_element", "TBuf of this tensor has no memory", "use == 3"),
        ("spill_to_l1", "cannot spill to L1", "InitSpmBuffer"),
    ],
)
def test_each_misuse_names_its_line(scene, name, words, line):
    """Some of these stop with a line half printed, which must not reach the symbolizer's output."""
    outcome = scene("queues", name, "--strict", code=3)
    [finding] = outcome.reply["findings"]
    assert words in finding["message"]
    assert line in outcome.lines()[-1]


@pytest.mark.parametrize("options", [(), ("--no-check",)])
@pytest.mark.parametrize(("name", "use"), [("null_in_a_copy", 1), ("null_element", 2), ("null_handshake", 3)])
def test_touching_a_null_pointer_stops_the_core(scene, name, use, options):
    outcome = scene("queues", name, *options, code=3)
    assert outcome.findings == [("error", "out-of-bounds")]
    assert f"use == {use}" in outcome.lines()[-1]


def test_equal_stores_are_a_warning_and_unequal_ones_errors(scene):
    assert scene("queues", "equal_stores").findings == [("warning", "race")]
    assert scene("queues", "unequal_stores", code=3).findings == [("error", "race"), ("error", "cache-line")]
