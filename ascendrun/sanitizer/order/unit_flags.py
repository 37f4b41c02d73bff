"""The order that unit flags give.

A Fixpipe that finds its blocks full follows the Mmad that filled them, as after an event. An Mmad that finds them
empty knows only that the Fixpipe has read L0C: what the Fixpipe writes may still be on its way.
"""

from ascendrun.device.enums import FIX, M
from ascendrun.device.steps.observer import Announce
from ascendrun.device.steps.unit_flags import UnitFlagUse
from ascendrun.report.site import Site
from ascendrun.sanitizer.detours import Detours
from ascendrun.sanitizer.order.clocks import Clock, Clocks


class UnitFlagOrder:
    def __init__(self, clocks: Clocks, detours: Detours) -> None:
        self._clocks = clocks
        self._detours = detours
        self._reads_done = 0  # the last instruction of FIX that M knows to have read L0C
        # By the pipe that will wait: sets of blocks, each with a token and the stamp of the call that handed them over.
        self._handed: dict[int, dict[int, tuple[Clock, int]]] = {M: {}, FIX: {}}

    def has_read(self, stamp: int) -> bool:
        return stamp <= self._reads_done

    def around(self, announce: Announce, pipe: int, use: UnitFlagUse) -> Announce:
        def wait_and_hand_over(site: Site, base: int) -> None:
            self._detours.count += 1  # a skipped lap would not advance the tokens
            for blocks, (token, stamp) in self._handed[pipe].items():
                if blocks & use.blocks:
                    self._clocks.wait(pipe, token)
                    if pipe == M:
                        self._reads_done = max(self._reads_done, stamp)
            announce(site, base)
            if use.hands_over or pipe == FIX:  # SetFixPipeConfig may empty what flag 2 leaves full
                self._hand_over(pipe, use.fractals)

        return wait_and_hand_over

    def _hand_over(self, pipe: int, blocks: int) -> None:
        taker, clocks = FIX if pipe == M else M, self._clocks
        token = clocks.signal(M) if pipe == M else clocks.of_pipe[FIX].copy()
        kept = {older & ~blocks: entry for older, entry in self._handed[taker].items() if older & ~blocks}
        self._handed[taker] = kept | {blocks: (token, clocks.issued[pipe])}
