import struct
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def inputs(workdir):
    """input/ as the vendor's data script leaves it, for 100 fp32 elements. Returns the sum's bytes."""
    Path("input").mkdir()
    np.arange(100, dtype=np.float32).tofile("input/input_x.bin")
    np.full(100, 0.5, np.float32).tofile("input/input_y.bin")
    Path("input/input_tiling.bin").write_bytes(struct.pack("<II", 100, 2))
    return struct.pack("<100f", *(index + 0.5 for index in range(100)))
