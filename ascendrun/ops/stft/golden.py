"""The STFT by a float64 FFT."""

import numpy as np

from ascendrun.ops import Array, Case, Tolerance
from ascendrun.ops.stft.problem import problem_of, signals_of, window_of

_PIECE = 1 << 20  # elements worked on at a time, which bounds the memory used


def golden(case: Case, samples: Array) -> Array:
    problem, window = problem_of(case), window_of(case)
    transform = np.fft.fft if case.attrs.twosided else np.fft.rfft
    spectra = np.empty((problem.batch, problem.bins, problem.frames), np.complex64)
    step = _PIECE // problem.nfft
    for signal, spectrum in zip(signals_of(case, samples), spectra, strict=True):
        frames = np.lib.stride_tricks.sliding_window_view(signal, problem.nfft)[:: problem.hop]
        for first in range(0, problem.frames, step):
            spectrum[:, first : first + step] = transform(frames[first : first + step] * window).T
    return spectra.view(np.float32)


def tolerance(case: Case, golden: Array) -> Tolerance:
    """A float32 sum errs in proportion to its terms, so a quiet bin is no more exact than the loudest."""
    values, largest = golden.ravel(), 0.0
    for first in range(0, values.size - 1, _PIECE):
        real, imaginary = values[first : first + _PIECE : 2], values[first + 1 : first + _PIECE : 2]
        magnitudes = np.hypot(real[: imaginary.size], imaginary, dtype=np.float64)
        largest = float(magnitudes.max(initial=largest, where=np.isfinite(magnitudes)))
    return Tolerance(rtol=0, atol=1e-5 * largest)
