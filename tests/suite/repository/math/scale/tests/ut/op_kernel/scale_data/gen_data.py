import numpy as np

x = np.arange(-64, 64, dtype=np.float32)
x.tofile("input.bin")
(3 * np.abs(x)).tofile("golden.bin")
