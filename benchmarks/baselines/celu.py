"""Read, activate, write."""

import sys

import numpy as np

alpha1, alpha2, alpha3 = map(float, sys.argv[1:])
x = np.fromfile("input/input_x.bin", np.float32)
np.where(x >= 0, alpha3 * x, alpha1 * (np.exp(x / alpha2) - 1)).tofile("output/baseline.bin")
