"""What the host copies to the device: the signals, and the matrix that transforms a frame."""

import numpy as np

from ascendrun.ops import Array, Case
from ascendrun.ops.stft.problem import problem_of, signals_of, window_of
from ascendrun.ops.stft.tiling import FRACTAL_ROWS, PARTS


def make_dft_matrix(window: Array, bins: int) -> Array:
    """Row 2k gives the real part of bin k, and row 2k + 1 its imaginary part.

    Rows of zeros follow, so that a core can load whole fractals wherever its rows end.
    """
    nfft, weights = len(window), window.astype(np.float32)
    samples = np.arange(nfft)
    angles = 2 * np.pi * samples / nfft
    circle = np.stack([np.cos(angles), -np.sin(angles)]).astype(np.float32)
    plan = np.zeros((PARTS * bins + FRACTAL_ROWS, nfft), np.float32)
    for k in range(bins):
        np.multiply(circle.take(k * samples % nfft, axis=1), weights, out=plan[PARTS * k : PARTS * (k + 1)])
    return plan


def prepare(case: Case, samples: Array) -> dict[str, Array]:
    return {"signal": signals_of(case, samples), "plan": make_dft_matrix(window_of(case), problem_of(case).bins)}
