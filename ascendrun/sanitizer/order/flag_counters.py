"""The counters behind cross-core flags, which hold only so many signals."""

from collections import defaultdict, deque
from collections.abc import Sequence

from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.enums import S
from ascendrun.device.sync.cross_core_flags import COUNTER_LIMIT
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.sanitizer.order.clocks import NOTHING, Clocks, Knowledge


class FlagCounters:
    """A counter stays within its limit under every timing only if set n follows wait n - 15."""

    def __init__(self, launch: DeviceLaunch) -> None:
        self._launch = launch
        self._raised: dict[tuple[int, int], int] = defaultdict(int)
        self._waits: dict[tuple[int, int], deque[int]] = defaultdict(deque)  # stamps not yet relied on

    def note_wait(self, clocks: Clocks, flag_id: int) -> None:
        clocks.issued[S] += 1
        self._waits[clocks.core_number, flag_id].append(clocks.issued[S])

    def check_set(self, core_number: int, flag_id: int, tokens: Sequence[Knowledge]) -> Violation | None:
        key = (core_number, flag_id)
        self._raised[key] += 1
        waits = self._waits[key]
        while self._raised[key] > COUNTER_LIMIT and waits:
            if all(token.get(core_number, NOTHING)[S] < waits[0] for token in tokens):
                break
            waits.popleft()
            self._raised[key] -= 1
        if self._raised[key] <= COUNTER_LIMIT:
            return None
        message = f"flag {flag_id} of {self._launch.core_label(core_number)} can reach {self._raised[key]} "
        message += f"pending signals; the limit is {COUNTER_LIMIT}"
        return Violation(Kind.FLAG, message, "hold the producer back: have the consumer answer on another flag")
