import numpy as np

x = np.arange(64, dtype=np.float32)
x.tofile("input/input_x.bin")
(x + x).tofile("output/golden.bin")
