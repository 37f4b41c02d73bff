"""Fits the free constants to some rows, by damped least squares on the logarithms of the times."""

from collections.abc import Sequence

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.profiler.costs.constants import Timing
from benchmarks.calibration.predict import Recorded

# Where each fit starts, and where a constant stays if no row bears on it. None of these comes from a row.
STARTS = {
    "scalar_access_cycles": 3.0,  # the interval at which instructions issue
    "vector_latency": 24.0,  # hicann/pto-isa's cost model (commit dd3cb0f), for Add
    "write_turn_cycles": 1.0,  # a whole turn
    "mmad_gap": 3.0,
    "move_gap": 3.0,
    "miss_latency": 230.0,  # mskpp, GM to UB on 910B1
    "nd2nz_rate": 114.0,  # mskpp, at 128 KiB
    "memory_tb_per_s": 1.8,  # nominal
    "l2_tb_per_s": 5.2,  # nominal
    "restart_bytes": 128.0,  # one smallest piece
    "bypass_piece_bytes": 128.0,  # no penalty
    "same_address_factor": 1.0,  # no penalty
}
_PULL = 0.01  # towards the start, per unit of logarithm
_NUDGE = 0.05
_LEAP = 2.0  # a constant may only matter well above its start, once it outgrows another limit
_LONGEST_STEP = 0.7
_ROUNDS = 6
_SETTLED = 0.05
_AXES = np.eye(len(STARTS))  # the unknowns are the logarithms of each constant over its start


def fit(rows: Sequence[Recorded]) -> Timing:
    shifts = np.zeros(len(STARTS))
    for axis in _AXES:
        if np.allclose(_errors(rows, _NUDGE * axis), _errors(rows, 0 * axis), rtol=0, atol=1e-3):
            shifts += _LEAP * axis * (_loss(rows, _LEAP * axis) < 0.9 * _loss(rows, 0 * axis))
    for _ in range(_ROUNDS):
        loss, step = _loss(rows, shifts), _step(rows, shifts)
        tries = (shifts + step / part for part in (1, 2, 4))
        shifts = next((tried for tried in tries if _loss(rows, tried) < loss), shifts)
        if _loss(rows, shifts) > loss * (1 - _SETTLED):
            break
    return _timing(shifts)


def _step(rows: Sequence[Recorded], shifts: Array) -> Array:
    system = np.vstack([*(_slopes(row, shifts) for row in rows), _PULL * _AXES])
    step = np.linalg.lstsq(system, -np.concatenate([_errors(rows, shifts), _PULL * shifts]), rcond=None)[0]
    return step.clip(-_LONGEST_STEP, _LONGEST_STEP)


def _slopes(row: Recorded, shifts: Array) -> Array:
    """Replays are slow, so a constant is skipped if even a leap of it leaves the row as it is."""
    here, start = _errors([row], shifts), _errors([row], 0 * shifts)
    nudged = [
        here if np.array_equal(_errors([row], _LEAP * axis), start) else _errors([row], shifts + _NUDGE * axis)
        for axis in _AXES
    ]
    return (np.array(nudged) - here).T / _NUDGE


def _loss(rows: Sequence[Recorded], shifts: Array) -> float:
    return float((_errors(rows, shifts) ** 2).sum() + ((_PULL * shifts) ** 2).sum())


def _errors(rows: Sequence[Recorded], shifts: Array) -> Array:
    ratios = []
    for recorded in rows:
        predicted, row = recorded.predict(_timing(shifts)), recorded.row
        ratios.append(predicted.duration_us / row.measured_us)
        ratios += [predicted.pipe_us[pipe] / measured for pipe, measured in row.pipe_us.items()]
    return np.log(ratios)


def _timing(shifts: Array) -> Timing:
    values = np.array(list(STARTS.values())) * np.exp(shifts)
    return Timing(**dict(zip(STARTS, values.tolist(), strict=True)))
