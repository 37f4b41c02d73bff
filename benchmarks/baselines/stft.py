"""Read, frame, FFT, write as [batch, bins, frames, 2]."""

import sys

import numpy as np

batch, nfft, hop = map(int, sys.argv[1:])
signals = np.fromfile("input/input_signal.bin", np.float32).reshape(batch, -1)
frames = np.lib.stride_tricks.sliding_window_view(signals, nfft, axis=1)[:, ::hop]
np.ascontiguousarray(np.fft.rfft(frames).transpose(0, 2, 1), np.complex64).tofile("output/baseline.bin")
