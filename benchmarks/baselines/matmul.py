"""Read, multiply in float, write. numpy has no fast product of halves."""

import sys

import numpy as np

side = int(sys.argv[1])
a, b = (np.fromfile(f"input/input_{name}.bin", np.float16).reshape(side, side).astype(np.float32) for name in "ab")
(a @ b.T).astype(np.float16).tofile("output/baseline.bin")
