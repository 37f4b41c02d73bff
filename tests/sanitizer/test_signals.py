"""Cores that signal through words of global memory, as the vendor's guide does on cube cores."""

import numpy as np
import pytest

from ascendrun import lang as asc
from tests.harness import Output, launch, marked_lines, scratch, sync

I32, Event = asc.int32, asc.HardEvent
ONE_LINE, WHOLE_CACHE = asc.CacheLine.SINGLE_CACHE_LINE, asc.CacheLine.ENTIRE_DATA_CACHE
WAYS = ["bypass", ONE_LINE, WHOLE_CACHE]


def store(word, way):
    if way == "bypass":
        asc.write_gm_bypass_dcache(word.get_phy_addr(), 1)
        return
    word.set_value(0, 1)  # signal
    if way is not None:
        asc.data_cache_clean_and_invalid(way, word)


def load(word, way):
    if way == "bypass":
        return asc.read_gm_bypass_dcache(word.get_phy_addr())
    if way is not None:
        asc.data_cache_clean_and_invalid(way, word)
    return word.get_value(0)  # poll


def hand_over(word, middle, out, producer, store_way, load_way, waits_for_copy):
    asc.TPipe()
    tile = scratch(I32, 8)
    if asc.get_block_idx() == producer:
        asc.duplicate(tile, 7, 8)
        sync(Event.V_MTE3)
        asc.data_copy(middle, tile, 8)  # produce
        if waits_for_copy:
            sync(Event.MTE3_S)
        store(word, store_way)
    else:
        while not load(word, load_way):
            pass
        asc.data_copy(tile, middle, 8)  # consume
        sync(Event.MTE2_MTE3)
        asc.data_copy(out, tile, 8)


def run(*options):
    return launch(hand_over, np.zeros(16, np.int32), Output(I32, 8), Output(I32, 8), *options, blocks=2)


@pytest.mark.parametrize("producer", [0, 1])
@pytest.mark.parametrize("way", WAYS)
def test_a_polled_word_orders_what_the_scalar_unit_waited_for(way, producer):
    outcome = run(producer, way, way, True)
    assert outcome.findings == []
    assert outcome.outputs[1].tolist() == [7] * 8
    assert [marked_lines(finding) for finding in run(producer, way, way, False).findings] == [["produce", "consume"]]


@pytest.mark.parametrize("producer", [0, 1])
@pytest.mark.parametrize(("store_way", "load_way"), [(None, ONE_LINE), (ONE_LINE, None)])
def test_a_word_that_may_stay_in_a_cache_orders_nothing(store_way, load_way, producer):
    races = [set(marked_lines(finding)) for finding in run(producer, store_way, load_way, True).findings]
    assert {"signal", "poll"} in races
    assert {"produce", "consume"} in races


@pytest.mark.parametrize("waits_for_writer", [False, True])
def test_a_load_that_is_never_repeated_is_no_poll(waits_for_writer):
    def kernel(words):
        if asc.get_block_idx() == 0:
            load(words, ONE_LINE)
        else:
            store(words, ONE_LINE)
        if waits_for_writer:
            asc.sync_all()

    (finding,) = launch(kernel, np.zeros(16, np.int32), blocks=2).findings
    assert (finding.kind, marked_lines(finding)) == ("race", ["poll", "signal"])
