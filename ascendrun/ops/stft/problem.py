"""Which transform the options mean. Each option means what it does in `torch.stft`."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import MAX_TENSOR_BYTES, Array, BadInput, Case, Tensor

MAX_NFFT = 4096
MAX_HOP = MAX_TENSOR_BYTES // asc.float32.itemsize  # no signal is longer
# The constant term of each periodic cosine window; the cosine takes the rest of 1.
WINDOWS = {"none": 1.0, "hann": 0.5, "hamming": 0.54}


class Problem(NamedTuple):
    batch: int
    length: int  # samples in each signal, with the padding of `--center`
    nfft: int
    hop: int
    bins: int

    @property
    def frames(self) -> int:
        return (self.length - self.nfft) // self.hop + 1


def problem_of(case: Case) -> Problem:
    attrs, label = case.attrs, case.inputs[0].label
    batch, length = _batch_and_length(case.inputs[0], attrs.batch)
    margin = _margin(case)
    if attrs.center and length <= margin:
        raise BadInput(f"{label} has signals of {length} samples; --center reflects {margin}, and needs more than that")
    if length + 2 * margin < attrs.nfft:
        raise BadInput(f"{label} has signals of {length} samples, which is shorter than --nfft {attrs.nfft}")
    bins = attrs.nfft if attrs.twosided else attrs.nfft // 2 + 1
    return Problem(batch, length + 2 * margin, attrs.nfft, attrs.hop, bins)


def _margin(case: Case) -> int:
    return case.attrs.nfft // 2 if case.attrs.center else 0


def _batch_and_length(signal: Tensor, batch: int | None) -> tuple[int, int]:
    if len(signal.shape) > 2:
        raise BadInput(f"{signal.label} is {signal}; expected [samples] or [batch, samples]")
    if len(signal.shape) == 2:
        if signal.shape[0] == 0:
            raise BadInput(f"{signal.label} is {signal}, which holds no signal")
        if batch not in (None, signal.shape[0]):
            raise BadInput(f"--batch says {batch}, but {signal.label} holds {signal.shape[0]} signals")
        return signal.shape[0], signal.shape[1]
    batch = batch or 1
    if signal.size % batch:
        raise BadInput(f"{signal.label} has {signal.size} samples, which --batch {batch} does not divide")
    return batch, signal.size // batch


def of_frames(extents: tuple[int, ...], attrs: SimpleNamespace) -> tuple[tuple[int, ...], dict[str, int]]:
    """For `sweep`: signals of that many frames, most with a few samples left over."""
    batch, frames = extents
    return (batch, (frames - 1) * attrs.hop + attrs.nfft + (frames - 1) % attrs.hop), {}


def output(case: Case) -> Tensor:
    problem = problem_of(case)
    window_of(case)  # refuses a bad one
    spectrum = Tensor(asc.float32, (problem.batch, problem.bins, problem.frames, 2))
    if spectrum.nbytes > MAX_TENSOR_BYTES:
        raise BadInput(
            f"the output would be {spectrum}, {spectrum.nbytes} bytes; the limit is {MAX_TENSOR_BYTES} (2 GiB). "
            "Raise --hop, or split the signal"
        )
    return spectrum


def signals_of(case: Case, samples: Array) -> Array:
    """The samples as [batch, length], padded for `--center`."""
    signals = samples.reshape(problem_of(case).batch, -1)
    finite = np.isfinite(signals)
    if not finite.all():
        row, column = divmod(int(finite.argmin()), signals.shape[1])
        raise BadInput(
            f"{case.inputs[0].label}: sample {column} of signal {row} is {signals[row, column]}; all must be finite"
        )
    return np.pad(signals, ((0, 0), (_margin(case),) * 2), "reflect") if case.attrs.center else signals


def window_length(case: Case) -> int:
    attrs = case.attrs
    length: int = (attrs.win_length or attrs.nfft) if isinstance(attrs.window, str) else attrs.window.size
    return length


def window_of(case: Case) -> Array:
    """The weight of each of a frame's samples, in float64, with the scale of `--normalized`."""
    attrs, length = case.attrs, window_length(case)
    if not 1 <= length <= attrs.nfft:
        raise BadInput(f"the window has {length} samples; it must have 1 to --nfft, which is {attrs.nfft}")
    if isinstance(attrs.window, str):
        constant = WINDOWS[attrs.window] if length > 1 else 1.0
        window = constant - (1 - constant) * np.cos(2 * np.pi * np.arange(length) / length)
    else:
        window = _checked(attrs.window, attrs.win_length)
    left = (attrs.nfft - length) // 2
    return np.pad(window, (left, attrs.nfft - length - left)) * (attrs.nfft**-0.5 if attrs.normalized else 1.0)


def _checked(window: Array, win_length: int | None) -> Array:
    if window.ndim != 1:
        raise BadInput(f"the --window file is {list(window.shape)}; expected one dimension")
    if win_length not in (None, window.size):
        raise BadInput(f"--win-length says {win_length}, but the --window file has {window.size} samples")
    if not np.isfinite(window).all():
        raise BadInput("the --window file has a sample that is not finite")
    return window.astype(np.float64)


def settings_text(case: Case) -> str:
    attrs, length = case.attrs, window_length(case)
    name = {"none": "rectangular"}.get(attrs.window, attrs.window) if isinstance(attrs.window, str) else "custom"
    parts = [
        f"nfft {attrs.nfft}, hop {attrs.hop}",
        "no window" if (name, length) == ("rectangular", attrs.nfft) else f"{name} window of {length}",
        "centred" if attrs.center else "not centred",
        *(["normalized"] if attrs.normalized else []),
        *(["two-sided"] if attrs.twosided else []),
    ]
    return ", ".join(parts)


def summary(case: Case) -> str:
    problem = problem_of(case)
    shape = f"[batch {problem.batch}, bins {problem.bins}, frames {problem.frames}, real and imaginary]"
    return f"{settings_text(case)}; output {shape}"
