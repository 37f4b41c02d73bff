"""STFT on the device against a float64 FFT, and the faults that the sanitizer must see in its kernel."""

import inspect
import linecache

import numpy as np
import pytest

from ascendrun.host.execute import execute
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.reference import compare_with_reference
from ascendrun.host.settings import Settings
from ascendrun.ops.stft import OPERATOR, kernel, launches, product


def noise(batch, frames, nfft=400, hop=160):
    return np.random.default_rng(frames).uniform(-1, 1, (batch, (frames - 1) * hop + nfft)).astype(np.float32)


def spectra(signals, nfft, hop, weights=1.0, bins=None):
    starts = range(0, signals.shape[1] - nfft + 1, hop)
    frames = np.stack([signals[:, start : start + nfft].astype(np.float64) * weights for start in starts], axis=2)
    return np.fft.fft(frames, axis=1)[:, : bins or nfft // 2 + 1]


def assert_close(output, expected):
    assert (output.dtype, output.shape) == (np.float32, (*expected.shape, 2))
    assert np.abs(output[..., 0] + 1j * output[..., 1] - expected).max() <= 1e-5 * np.abs(expected).max()


@pytest.mark.parametrize(
    ("batch", "frames", "nfft", "hop", "soc", "blocks"),
    [
        (1, 1, 400, 160, "910B1", None),
        (5, 97, 400, 160, "910B3", None),
        (3, 145, 400, 160, "910B1", 2),  # several row tiles and frame tiles, and a short last group
        (34, 2, 16, 8, "910B1", 1),  # more signals than a flag can count
        (2, 96, 512, 128, "910B1", 2),
        (1, 13, 1024, 441, "910B1", 3),
        (2, 17, 255, 100, "910B1", 3),
        (1, 3, 2048, 512, "910B1", 2),
        (1, 70, 2, 1, "910B1", 4),  # more cores than bins
        (2, 9, 3, 7, "910B1", 1),
        (1, 50, 33, 1, "910B1", 2),
        (2, 3200, 16, 4, "910B1", 6),  # too many frames for one launch
        (1, 7001, 9, 5, "910B1", 2),
    ],
)
def test_awkward_shapes(run_silently, batch, frames, nfft, hop, soc, blocks):
    signals = noise(batch, frames, nfft, hop)
    assert_close(
        run_silently(OPERATOR, signals, soc=soc, blocks=blocks, nfft=nfft, hop=hop), spectra(signals, nfft, hop)
    )


def test_a_small_workspace_cuts_the_batch_too(run_silently, monkeypatch):
    monkeypatch.setattr(launches, "MAX_WORKSPACE_BYTES", 8192)
    signals = noise(19, 9, 16, 5)
    assert_close(run_silently(OPERATOR, signals, blocks=2, nfft=16, hop=5), spectra(signals, 16, 5))


@pytest.mark.parametrize(
    ("attributes", "weights"),
    [
        ({"window": "hann"}, np.hanning(16)[:-1]),
        ({"window": "hamming", "win_length": 10}, np.r_[0, 0, np.hamming(11)[:-1], 0, 0, 0]),
        ({"window": "hann", "win_length": 1}, np.arange(15) == 7),
        ({"win_length": 12}, np.r_[0, np.ones(12), 0, 0]),
        ({"window": np.float32([1, 2, 3])}, np.r_[np.zeros(6), 1, 2, 3, np.zeros(6)]),
        ({"normalized": True}, 1 / np.sqrt(15)),
        ({"twosided": True}, 1.0),
        ({"center": True}, 1.0),
    ],
)
def test_options(run_silently, attributes, weights):
    signals = padded = noise(2, 5, 15, 4)
    if attributes.get("center"):
        padded = np.hstack([signals[:, 7:0:-1], signals, signals[:, -2:-9:-1]])
    attributes = {"nfft": 15, "hop": 4, **attributes}
    output = run_silently(OPERATOR, signals, blocks=1, **attributes)
    assert_close(output, spectra(padded, 15, 4, weights, 15 if attributes.get("twosided") else 8))

    plan = plan_for_arrays(OPERATOR, Settings(attributes=attributes), [signals])
    assert compare_with_reference(plan, [signals], [output])["output"].passed
    output[1, 2, 3, 1] += 3e-5 * np.abs(output).max()
    assert compare_with_reference(plan, [signals], [output])["output"].mismatches == 1


@pytest.fixture
def findings_with(monkeypatch):
    """Runs the operator with one piece of a function's source replaced, and returns the errors."""

    def run(owner, name, old, new, signals):
        function = getattr(owner, name)
        source = inspect.getsource(function)
        assert source.count(old) == 1
        text = "if True:\n" * source.startswith(" ") + source.replace(old, new)
        monkeypatch.setitem(linecache.cache, "mutant.py", (len(text), None, text.splitlines(True), "mutant.py"))
        made = {}
        exec(compile(text, "mutant.py", "exec"), function.__globals__, made)
        monkeypatch.setattr(owner, name, made[name])
        report = execute(plan_for_arrays(OPERATOR, Settings(blocks=1), [signals]), [signals]).report
        return {finding.kind: finding.message for finding in report.findings if finding.severity == "error"}

    return run


WAITS = {"run_cube": "asc.cross_core_wait_flag(FRAMED)", "run_vector": "asc.cross_core_wait_flag(MULTIPLIED)"}


@pytest.mark.parametrize("name", WAITS)
def test_a_missing_flag_wait_is_a_race(findings_with, name):
    assert inspect.getsource(kernel).count("wait_flag(") == len(WAITS)
    assert "workspace" in findings_with(kernel, name, WAITS[name], "pass", noise(1, 4))["race"]


def test_a_frame_tile_that_later_row_tiles_do_not_reload_is_undefined(findings_with):
    load = "        asc.data_copy("
    only_once = (
        "        self.loads = getattr(self, 'loads', 0) + (queue is self.frame_tiles)\n"
        "        if queue is not self.frame_tiles or self.loads == 1: asc.data_copy("
    )
    errors = findings_with(product.Product, "load_tile", load, only_once, noise(1, 4))
    assert list(errors) == ["undefined"]
    assert "a slot of frame_tiles" in errors["undefined"]
    assert "nothing written since its allocation" in errors["undefined"]


def test_signalling_only_the_first_signals_framing_is_a_race(findings_with):
    first_only = "if signal == work.signals.start: "
    wait, announce = WAITS["run_cube"], "asc.cross_core_set_flag(FRAMED"
    assert "deadlock" in findings_with(kernel, "run_vector", announce, first_only + announce, noise(2, 4))
    assert findings_with(kernel, "run_cube", wait, first_only + wait, noise(2, 4)).keys() == {"race"}
