"""Many data scripts import TensorFlow only for its bfloat16, which is that of ml_dtypes."""

from types import SimpleNamespace
from typing import NoReturn

import ml_dtypes

bfloat16 = SimpleNamespace(as_numpy_dtype=ml_dtypes.bfloat16)


def __getattr__(name: str) -> NoReturn:
    if name.startswith("__"):
        raise AttributeError(name)
    raise ImportError(f"tensorflow.{name} needs TensorFlow, which is not installed; only its bfloat16 works without it")
