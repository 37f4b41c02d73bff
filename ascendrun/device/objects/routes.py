"""Where a queue's data comes from and goes to, and the event that follows from that."""

from ascendrun.device.enums import EVENT_PIPES, MEMORY_AT, HardEvent, TPosition
from ascendrun.device.sync.events import Event

Route = tuple[TPosition, TPosition]

_AT = TPosition
_ROUTES = {
    **{position: (_AT.GM, position) for position in (_AT.VECIN, _AT.A1, _AT.B1, _AT.C1)},
    **dict.fromkeys((_AT.VECOUT, _AT.SPM), (_AT.VECOUT, _AT.GM)),
    _AT.A2: (_AT.A1, _AT.A2),
    _AT.B2: (_AT.B1, _AT.B2),
    _AT.C2: (_AT.C1, _AT.C2),
    _AT.C2PIPE2GM: (_AT.B1, _AT.C2PIPE2GM),
    _AT.CO1: (_AT.CO1, _AT.CO2),
    _AT.CO2: (_AT.CO2, _AT.GM),
}
_MEMORIES = {**MEMORY_AT, _AT.GM: "GM", _AT.CO2: "GM", _AT.SPM: "L1"}
# The event that hands data on, by the memory that it leaves, and then by the one that it goes to.
_EVENTS = {
    "GM": {"UB": "MTE2_V", "L1": "MTE2_MTE1", "L0A": "MTE2_M", "L0B": "MTE2_M"},
    "UB": {"GM": "V_MTE3", "L1": "MTE3_MTE1", "UB": "MTE2_MTE3", "L0C": "V_V"},
    "L1": {"UB": "MTE1_V", "L0A": "MTE1_M", "L0B": "MTE1_M", "BT": "MTE1_M", "FB": "MTE1_FIX"},
}
_TO_ANY_MEMORY = {"L0A": "M_V", "L0B": "M_V", "L0C": "M_FIX"}
_BETWEEN_PIPES = (_AT.GM, _AT.VECIN, _AT.VECOUT, _AT.VECCALC)


def route_of(position: TPosition) -> Route:
    """Of a TQue. A position that has none, such as VECCALC, counts as UB at both ends."""
    return _ROUTES.get(position, (_AT.MAX, _AT.MAX))


def route_in_cpp(position: str) -> str:
    """The same for a template parameter, as two constant expressions."""
    tests = (
        "".join(
            f"{position} == TPosition::{at.name} ? TPosition::{route[end].name} : " for at, route in _ROUTES.items()
        )
        for end in (0, 1)
    )
    return ", ".join(f"({each}TPosition::MAX)" for each in tests)


def position_of(route: Route) -> TPosition:
    """Where the queue's buffers lie."""
    src, dst = route
    position = src if _MEMORIES.get(dst) == "GM" else dst
    return position if position in _MEMORIES else _AT.VECCALC


def event_of(route: Route) -> Event | None:
    """The event that hands data on. Its reverse hands the buffer back. Some routes have none, and order nothing."""
    src, dst = (_MEMORIES.get(position, "UB") for position in route)
    name = _TO_ANY_MEMORY.get(src) or _EVENTS.get(src, {}).get(dst)
    return EVENT_PIPES[HardEvent[name]] if name else None


def may_be_named_in_a_call(route: Route) -> bool:
    return all(position in _BETWEEN_PIPES for position in route) and route != (_AT.GM, _AT.GM)
