"""Read, add, write."""

import sys

import numpy as np

dtype = sys.argv[1]
if dtype == "bfloat16":
    import ml_dtypes  # noqa: F401 (importing it registers the type's name)

x = np.fromfile("input/input_x.bin", dtype)
y = np.fromfile("input/input_y.bin", dtype)
(x + y).tofile("output/baseline.bin")
