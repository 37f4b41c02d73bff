"""The spectrogram of `--plot`."""

import io
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ascendrun.ops import Array, BadInput, Case
from ascendrun.ops.stft.audio import SAMPLE_RATE
from ascendrun.ops.stft.problem import settings_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf")
_MOST_PANELS = 4
_MOST_ROWS, _MOST_COLUMNS = 256, 1000  # under a panel's pixels, so that drawing drops no cell
_RANGE_DB = 80


def check(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise BadInput(f"--plot {path}: the name must end in one of {', '.join(_FORMATS)}")
    if find_spec("matplotlib") is None:
        raise BadInput("--plot needs matplotlib; install ascendrun with its extra [plot]")


def render(case: Case, output: Array, path: Path) -> bytes:
    picture = io.BytesIO()
    draw(case, output).savefig(picture, format=path.suffix.lower()[1:])
    return picture.getvalue()


def draw(case: Case, output: Array) -> "Figure":
    from matplotlib.figure import Figure

    attrs, rate = case.attrs, case.metadata.get(SAMPLE_RATE)
    batch, bins, frames, _ = output.shape
    lowest_bin = -(bins // 2) if attrs.twosided else 0
    panels = _decibels([_magnitudes(spectrum, lowest_bin) for spectrum in output[:_MOST_PANELS]])
    # A cell is drawn around its bin's frequency and the middle of its frame.
    times = (np.array([-0.5, frames - 0.5]) * attrs.hop + (0 if attrs.center else attrs.nfft / 2)) / (rate or 1)
    frequencies = (np.array([-0.5, bins - 0.5]) + lowest_bin) / attrs.nfft * (rate or 1)

    figure = Figure(figsize=(10, 1.4 + 2.6 * len(panels)), dpi=130, layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for index, (axes, panel) in enumerate(zip(all_axes, panels, strict=True)):
        image = axes.imshow(panel, "magma", aspect="auto", origin="lower", extent=(*times, *frequencies))
        image.set(clim=(-_RANGE_DB, 0), interpolation="nearest")
        axes.set_ylabel("Frequency (Hz)" if rate else "Frequency (cycles per sample)")
        if batch > 1:
            axes.set_title(f"Signal {index}", loc="left", fontsize="medium")
    all_axes[-1].set_xlabel("Time (s)" if rate else "Time (samples)")
    figure.colorbar(image, ax=all_axes, label="Magnitude (dB, peak = 0)", aspect=20 * len(panels), pad=0.02)
    shown = f"; the first {len(panels)} of {batch} signals" if batch > len(panels) else ""
    figure.suptitle(f"STFT: {settings_text(case)}{shown}")
    return figure


def _magnitudes(spectrum: Array, lowest_bin: int) -> Array:
    """Each cell takes the loudest of the values that it stands for, so that a click or a thin line survives."""
    bins, frames, _ = spectrum.shape
    columns = np.arange(min(frames, _MOST_COLUMNS)) * frames // min(frames, _MOST_COLUMNS)
    rows = np.arange(min(bins, _MOST_ROWS)) * bins // min(bins, _MOST_ROWS)
    by_bin = [np.maximum.reduceat(np.hypot(*row.T, dtype=np.float64), columns) for row in spectrum]
    return np.maximum.reduceat(np.roll(by_bin, -lowest_bin, axis=0), rows)


def _decibels(panels: list[Array]) -> Array:
    magnitudes = np.stack(panels)
    peak = magnitudes.max(initial=0, where=np.isfinite(magnitudes)) or 1.0
    levels: Array = 20 * np.log10(np.clip(magnitudes / peak, 10 ** (-_RANGE_DB / 20), 1))
    return levels
