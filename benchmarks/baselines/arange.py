"""Count, scale, write."""

import math
import sys

import numpy as np

start, end, step = map(float, sys.argv[1:])
(start + step * np.arange(math.ceil((end - start) / step), dtype=np.float32)).tofile("output/baseline.bin")
